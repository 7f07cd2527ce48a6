package gpu

import (
	"errors"
	"runtime"
	"sync"
	"unsafe"

	"github.com/gorun-mpi/gorun/internal/opencl"
)

// Read copies the buffer into dst, which has the same length.
func (b *Buffer[T]) Read(dst []T) error {
	return b.transfer("Read", dst, opencl.Queue.StartRead, (*stage).Pack)
}

// Write copies src, which has the same length, into the buffer.
func (b *Buffer[T]) Write(src []T) error {
	return b.transfer("Write", src, opencl.Queue.StartWrite, (*stage).Unpack)
}

// The two ways to move bytes in one direction.
type (
	directMove func(q opencl.Queue, pinned []byte, m opencl.Memory, offset int) (opencl.Event, error)
	stagedMove func(s *stage, host []byte, offset int) error
)

func (b *Buffer[T]) transfer(call string, host []T, direct directMove, staged stagedMove) error {
	if len(host) != b.length {
		return wrongArgument(call, "the slice has %d elements and the buffer %d", len(host), b.length)
	}
	if err := b.use(); err != nil {
		return err
	}
	defer b.done()
	bytes := unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(host))), b.size)
	if b.device.isPinned(bytes) {
		done, err := direct(b.device.cl.Queue, bytes, b.memory, b.offset)
		return failure(call, errors.Join(err, done.Wait()))
	}
	return failure(call, b.moveInParts(bytes, staged))
}

// moveInParts shares a long transfer among cores, since one copies at a tenth of the bus's speed.
func (s span) moveInParts(host []byte, move stagedMove) error {
	const maxParts, minPart = 16, 4 << 20
	failures := make([]error, max(1, min(maxParts, runtime.GOMAXPROCS(0), s.size/minPart)))
	movePart := func(i int) {
		from, to := s.size*i/len(failures), s.size*(i+1)/len(failures)
		part := newStage(s.cut(from, to))
		failures[i] = errors.Join(move(part, host[from:to], 0), part.finish())
	}
	var others sync.WaitGroup
	for i := 1; i < len(failures); i++ {
		others.Go(func() { movePart(i) })
	}
	movePart(0)
	others.Wait()
	return errors.Join(failures...)
}
