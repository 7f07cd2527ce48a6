package fabric

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/gorun-mpi/gorun/transport"
)

const libraryVariable = "GORUN_FABRIC_LIBRARY"

// library holds libfabric's exported functions. The rest are reached through its objects.
var library struct {
	version, getInfo, dupInfo, freeInfo, fabric, strerror uintptr
}

// manners keep libfabric and what it loads from hooking into the process. Their signal handlers
// break Go's runtime, and their patches to mmap and brk crash R.
var manners = map[string]string{
	"IPATH_NO_BACKTRACE":         "1",
	"HFI_NO_BACKTRACE":           "1",
	"FI_EFA_ENABLE_SHM_TRANSFER": "0", // the shm provider always takes signals
	"FI_MR_CACHE_MONITOR":        "disabled",

	// One queue for all peers bounds memory. Without it, rxm also crashes if a connection closes
	// just as a message arrives, by posting the buffer to the queue that it has freed.
	"FI_OFI_RXM_USE_SRX": "1",
}

var load = sync.OnceValue(func() error {
	for name, value := range manners {
		// A site's own choice stands, unless it is the monitor that patches libc.
		if chosen := os.Getenv(name); chosen != "" && chosen != "memhooks" {
			continue
		}
		if err := os.Setenv(name, value); err != nil {
			return err
		}
	}
	err := bindLibrary(cmp.Or(os.Getenv(libraryVariable), "libfabric.so.1"), map[string]*uintptr{
		"fi_version": &library.version, "fi_getinfo": &library.getInfo, "fi_dupinfo": &library.dupInfo,
		"fi_freeinfo": &library.freeInfo, "fi_fabric": &library.fabric, "fi_strerror": &library.strerror,
	})
	if err == nil && apiVersion() < apiOldest {
		err = errors.New("it is older than 1.9")
	}
	if err != nil {
		return &transport.Unavailable{
			Reason: "cannot load libfabric: " + err.Error(),
			Remedy: "Install libfabric (libfabric1 on Debian), or name the library in " + libraryVariable + ".",
		}
	}
	return nil
})

func apiVersion() uintptr { return min(uintptr(uint32(call(library.version))), apiNewest) }

// errno is one of libfabric's error numbers.
type errno int32

const errAgain = errno(fiEAgain)

func (e errno) Error() string {
	return unix.BytePtrToString(foreign[byte](call(library.strerror, uintptr(e))))
}

// check turns a function's negative result into an error that names the function.
func check(function string, result uintptr) error {
	switch code := errno(-int32(result)); {
	case code <= 0:
		return nil
	case code == errAgain:
		return errAgain
	default:
		return fmt.Errorf("%s: %w", function, code)
	}
}

// foreign turns an address outside Go's heap into a pointer.
func foreign[T any](address uintptr) *T { return *(**T)(unsafe.Pointer(&address)) }

// at returns the address of memory that cannot move: C's, a mapping, or heap that is kept alive.
func at[T any](p *T) uintptr { return uintptr(unsafe.Pointer(p)) }
