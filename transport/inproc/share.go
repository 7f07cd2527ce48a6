package inproc

import (
	"errors"
	"os"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/gorun-mpi/gorun/transport"
)

// segments are mapped and not on Go's heap, where asking for too much is fatal and not an error.
var segments struct {
	sync.Mutex
	byKey map[uint64]*segment
	last  uint64
}

type segment struct {
	bytes []byte
	views int
}

var errNoSegment = errors.New("no such shared memory")

func (e *endpoint) Share(size int) (transport.Segment, error) {
	bytes, err := unix.Mmap(-1, 0, max(size, 1), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		return transport.Segment{}, os.NewSyscallError("mmap", err)
	}
	segments.Lock()
	defer segments.Unlock()
	if segments.byKey == nil {
		segments.byKey = map[uint64]*segment{}
	}
	segments.last++
	segments.byKey[segments.last] = &segment{bytes: bytes, views: 1}
	return transport.Segment{Bytes: bytes[:size], Key: segments.last}, nil
}

func (e *endpoint) Attach(key uint64, size int) (transport.Segment, error) {
	segments.Lock()
	defer segments.Unlock()
	s := segments.byKey[key]
	if s == nil || size > len(s.bytes) {
		return transport.Segment{}, errNoSegment
	}
	s.views++
	return transport.Segment{Bytes: s.bytes[:size], Key: key}, nil
}

func (e *endpoint) Release(view transport.Segment) error {
	segments.Lock()
	defer segments.Unlock()
	s := segments.byKey[view.Key]
	if s == nil {
		return errNoSegment
	}
	if s.views--; s.views > 0 {
		return nil
	}
	delete(segments.byKey, view.Key)
	return os.NewSyscallError("munmap", unix.Munmap(s.bytes))
}
