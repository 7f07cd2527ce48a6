package shm

import (
	"errors"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/gorun-mpi/gorun/transport"
)

// hostFile is one process's view of the host's memory file. After its first page the file is a row
// of extents, each named by its offset. Offsets are never reused; a freed extent is a hole.
type hostFile struct {
	fd     int
	first  []byte
	header *fileHeader

	mutex sync.Mutex
	views map[*byte]view // the segments in use here, by their first byte
	refs  int            // the endpoint, and each of those
}

// fileHeader is valid as zeros, so no process has to be first. All write both words, atomically.
type fileHeader struct {
	used      atomic.Uint64 // bytes after the first page
	lastInbox atomic.Uint64 // the head of the list of inboxes
}

// view is a mapped segment. Its first page is a segmentHeader, and the user's bytes follow.
type view struct {
	key     uint64
	mapping []byte
}

type segmentHeader struct{ views atomic.Int64 }

const hugePage = 2 << 20

var pageSize = os.Getpagesize()

func wholePages(size int) int { return (size + pageSize - 1) / pageSize * pageSize }

func at[T any](memory []byte) *T { return (*T)(unsafe.Pointer(&memory[0])) }

func openHostFile(memory *os.File) (*hostFile, error) {
	fd, err := unix.FcntlInt(memory.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return nil, os.NewSyscallError("fcntl", err)
	}
	f := &hostFile{fd: fd, views: map[*byte]view{}, refs: 1}
	if err = f.extendTo(uint64(pageSize)); err == nil {
		f.first, err = f.mapExtent(0, pageSize)
	}
	if err != nil {
		return nil, errors.Join(err, unix.Close(fd))
	}
	f.header = at[fileHeader](f.first)
	return f, nil
}

// extendTo uses fallocate because, unlike ftruncate, it cannot undo another process's growth.
func (f *hostFile) extendTo(end uint64) error {
	for {
		if err := unix.Fallocate(f.fd, 0, int64(end)-1, 1); !errors.Is(err, unix.EINTR) {
			return os.NewSyscallError("fallocate", err)
		}
	}
}

// mapExtent gives a long extent an address that lines up with its offset, as huge pages need.
func (f *hostFile) mapExtent(offset uint64, size int) ([]byte, error) {
	var place unsafe.Pointer
	flags := unix.MAP_SHARED
	if size >= hugePage {
		room, err := unix.MmapPtr(-1, 0, nil, uintptr(size+hugePage), unix.PROT_NONE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS)
		if err != nil {
			return nil, os.NewSyscallError("mmap", err)
		}
		skip := (uintptr(offset) - uintptr(room)) % hugePage
		place, flags = unsafe.Add(room, skip), flags|unix.MAP_FIXED
		_ = unix.MunmapPtr(room, skip) // refused only if it is empty
		_ = unix.MunmapPtr(unsafe.Add(place, size), hugePage-skip)
	}
	place, err := unix.MmapPtr(f.fd, int64(offset), place, uintptr(size), unix.PROT_READ|unix.PROT_WRITE, flags)
	if err != nil {
		return nil, os.NewSyscallError("mmap", err)
	}
	return unsafe.Slice((*byte)(place), size), nil
}

func unmap(mapping []byte) error {
	return os.NewSyscallError("munmap", unix.MunmapPtr(unsafe.Pointer(&mapping[0]), uintptr(len(mapping))))
}

// newExtent returns zeros. Pages take memory only once they are touched.
// The second page of a long extent, where a segment's bytes begin, starts a huge page.
func (f *hostFile) newExtent(size int) (view, error) {
	size = wholePages(size)
	var end uint64
	if size < hugePage {
		end = f.header.used.Add(uint64(size)) + uint64(pageSize)
	} else {
		end = f.header.used.Add(uint64(size+hugePage)) + uint64(pageSize)
		end -= (end - uint64(size-pageSize)) % hugePage
	}
	if err := f.extendTo(end); err != nil {
		return view{}, err
	}
	mapping, err := f.mapExtent(end-uint64(size), size)
	return view{end - uint64(size), mapping}, err
}

func (f *hostFile) punch(v view) error {
	const mode = unix.FALLOC_FL_PUNCH_HOLE | unix.FALLOC_FL_KEEP_SIZE
	return os.NewSyscallError("fallocate", unix.Fallocate(f.fd, mode, int64(v.key), int64(len(v.mapping))))
}

// Share is part of [transport.Sharer].
func (f *hostFile) Share(size int) (transport.Segment, error) {
	var system unix.Sysinfo_t
	if err := unix.Sysinfo(&system); err != nil {
		return transport.Segment{}, os.NewSyscallError("sysinfo", err)
	}
	// The kernel would agree to any size, and kill the process when it came to use it.
	if most := (system.Totalram + system.Totalswap) * uint64(system.Unit); uint64(size) > most {
		return transport.Segment{}, fmt.Errorf("this host has %d bytes of memory: %w", most, unix.ENOMEM)
	}
	return f.adopt(size, func(total int) (view, error) { return f.newExtent(total) })
}

// Attach is part of [transport.Sharer].
func (f *hostFile) Attach(key uint64, size int) (transport.Segment, error) {
	return f.adopt(size, func(total int) (view, error) {
		mapping, err := f.mapExtent(key, total)
		return view{key, mapping}, err
	})
}

func (f *hostFile) adopt(size int, find func(total int) (view, error)) (transport.Segment, error) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if f.refs == 0 {
		return transport.Segment{}, os.ErrClosed
	}
	v, err := find(pageSize + wholePages(max(size, 1)))
	if err != nil {
		return transport.Segment{}, err
	}
	at[segmentHeader](v.mapping).views.Add(1)
	f.views[&v.mapping[pageSize]] = v
	f.refs++
	return transport.Segment{Bytes: v.mapping[pageSize : pageSize+size], Key: v.key}, nil
}

// Release is part of [transport.Sharer]. It works after the endpoint has closed, too.
func (f *hostFile) Release(segment transport.Segment) (err error) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	first := unsafe.SliceData(segment.Bytes)
	v, found := f.views[first]
	if !found {
		return errors.New("no such shared memory")
	}
	delete(f.views, first)
	if at[segmentHeader](v.mapping).views.Add(-1) == 0 {
		err = f.punch(v)
	}
	return errors.Join(err, unmap(v.mapping), f.dropRef())
}

func (f *hostFile) close() error {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	return f.dropRef()
}

func (f *hostFile) dropRef() error {
	if f.refs--; f.refs > 0 {
		return nil
	}
	return errors.Join(unmap(f.first), unix.Close(f.fd))
}

// locate returns where in the file a buffer lies, or 0 if it is not inside a segment.
func (f *hostFile) locate(buffer []byte) uint64 {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	for _, v := range f.views {
		if offset := addressOf(buffer) - addressOf(v.mapping); offset < uint64(len(v.mapping)) {
			return v.key + offset
		}
	}
	return 0
}

func addressOf(buffer []byte) uint64 {
	return uint64(uintptr(unsafe.Pointer(unsafe.SliceData(buffer))))
}

// windows maps the file on demand, in large pieces, to reach buffers in other processes' segments.
// A window may run past the file's end, which is harmless as long as only buffers are touched.
type windows map[uint64][]byte

const (
	windowSize  = 64 << 20
	mostWindows = 64
)

// onto returns the file's bytes from an offset: size of them, or fewer at the end of a window.
func (w windows) onto(f *hostFile, offset uint64, size int) ([]byte, error) {
	start := offset / windowSize * windowSize
	mapping := w[start]
	if mapping == nil {
		if len(w) == mostWindows {
			if err := w.close(); err != nil {
				return nil, err
			}
		}
		var err error
		if mapping, err = f.mapExtent(start, windowSize); err != nil {
			return nil, err
		}
		w[start] = mapping
	}
	rest := mapping[offset-start:]
	return rest[:min(size, len(rest))], nil
}

func (w windows) close() (err error) {
	for _, mapping := range w {
		err = errors.Join(err, unmap(mapping))
	}
	clear(w)
	return err
}
