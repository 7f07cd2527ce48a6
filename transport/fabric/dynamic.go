//go:build linux && !static

package fabric

import (
	"github.com/ebitengine/purego"
	"golang.org/x/sys/unix"
)

// bindLibrary loads a library and stores the addresses of its functions.
func bindLibrary(name string, functions map[string]*uintptr) error {
	handle, err := purego.Dlopen(name, purego.RTLD_NOW|purego.RTLD_LOCAL)
	for symbol, address := range functions {
		if err == nil {
			*address, err = purego.Dlsym(handle, symbol)
		}
	}
	return err
}

// call runs a C function whose arguments are all integers or pointers. Go memory that an
// argument points to stays where it is until the function returns.
//
//go:uintptrescapes
func call(function uintptr, arguments ...uintptr) uintptr {
	result, _, _ := purego.SyscallN(function, arguments...)
	return result
}

// lockable raises the limit on locked memory as far as it may, and returns it.
func lockable() uint64 {
	var capabilities [2]unix.CapUserData
	err := unix.Capget(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &capabilities[0])
	if err == nil && capabilities[0].Effective&(1<<unix.CAP_IPC_LOCK) != 0 {
		return unix.RLIM_INFINITY
	}
	var limit unix.Rlimit
	_ = unix.Getrlimit(unix.RLIMIT_MEMLOCK, &limit) // it fails only for an unknown resource
	if unix.Setrlimit(unix.RLIMIT_MEMLOCK, &unix.Rlimit{Cur: limit.Max, Max: limit.Max}) != nil {
		return limit.Cur
	}
	return limit.Max
}
