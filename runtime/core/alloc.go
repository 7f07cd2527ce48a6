package core

import (
	"errors"
	"fmt"
	"math"
	"sync"

	"github.com/gorun-mpi/gorun/transport"
)

// allocations are the segments that Alloc has handed out, by their first byte.
type allocations struct{ segments sync.Map }

// Alloc returns zeroed, page-aligned memory that the ranks on this host copy from and to directly.
func (rt *Runtime) Alloc(size int) ([]byte, error) {
	if size < 0 {
		return nil, fmt.Errorf("%w: %d bytes", ErrLength, size)
	}
	if size == 0 {
		return nil, nil
	}
	sharer := rt.transports.Memory()
	segment, err := sharer.Share(inHugePages(size))
	if err != nil {
		return nil, fmt.Errorf("%d bytes: %w", size, err)
	}
	useHugePages(segment.Bytes)
	rt.allocations.segments.Store(&segment.Bytes[0], segment)
	return segment.Bytes[:size:size], nil
}

const hugePage = 2 << 20

// inHugePages rounds a size up, unless that would more than double it.
func inHugePages(size int) int {
	if size < hugePage/2 || size > math.MaxInt-hugePage {
		return size
	}
	return (size + hugePage - 1) / hugePage * hugePage
}

// Free releases what Alloc returned, given its first byte. It does nothing with nil.
func (rt *Runtime) Free(first *byte) error {
	if first == nil {
		return nil
	}
	segment, found := rt.allocations.segments.LoadAndDelete(first)
	if !found {
		return errors.New("the memory is not from Alloc, or is free already")
	}
	sharer := rt.transports.Memory()
	return sharer.Release(segment.(transport.Segment))
}
