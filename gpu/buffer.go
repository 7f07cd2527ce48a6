package gpu

import (
	"fmt"
	"reflect"

	"github.com/gorun-mpi/gorun/internal/opencl"
	"github.com/gorun-mpi/gorun/runtime/core"
)

// Buffer is an array in a device's memory. T is any type without pointers.
type Buffer[T any] struct {
	span
	length int
}

// span is a run of bytes in a device's memory.
type span struct {
	*resource
	memory       opencl.Memory
	offset, size int
}

func (s span) cut(from, to int) span {
	return span{s.resource, s.memory, s.offset + from, to - from}
}

// NewBuffer allocates length zeroed elements.
func NewBuffer[T any](d *Device, length int) (*Buffer[T], error) {
	call, size, err := measure[T](d, "a buffer of", length)
	if err != nil {
		return nil, err
	}
	s, err := d.allocate(call, size)
	if err != nil {
		return nil, err
	}
	return &Buffer[T]{s, length}, nil
}

// measure checks an allocation, and returns its name for errors and its size in bytes.
func measure[T any](d *Device, what string, length int) (call string, size int, err error) {
	element := reflect.TypeFor[T]()
	width := int(element.Size())
	call = fmt.Sprintf("%s %d %v", what, length, element)
	switch {
	case length < 0:
		err = wrongArgument(call, "the length is negative")
	case width == 0 || !core.IsFlat(element):
		err = wrongArgument(call, "the type must have a size and no pointers")
	case length > d.info.Memory/width:
		err = fmt.Errorf("gpu: %s: %w on %v", call, ErrNoMemory, d.info)
	}
	return call, length * width, err
}

func (d *Device) allocate(call string, size int) (span, error) {
	if err := d.use(); err != nil {
		return span{}, err
	}
	defer d.done()
	// A CPU device would promise any amount, and leave the rest to the OOM killer.
	if taken := d.account(size); taken > d.info.Memory {
		d.account(-size)
		return span{}, fmt.Errorf("gpu: %s: %w on %v, where buffers hold %d bytes", call, ErrNoMemory, d.info, taken-size)
	}
	// OpenCL has no empty buffers. Clearing also makes a lazy driver find the memory now.
	memory, err := d.cl.Context.NewMemory(max(size, 1))
	if err == nil {
		if err = d.cl.Queue.Zero(memory, max(size, 1)); err != nil {
			memory.Release()
		}
	}
	if err != nil {
		d.account(-size)
		return span{}, failure(fmt.Sprintf("%s on %v, whose largest has %d bytes", call, d.info, d.info.found.MaxAllocation), err)
	}
	return span{memory: memory, size: size, resource: d.adopt("buffer", func() {
		memory.Release()
		d.account(-size)
	})}, nil
}

func (d *Device) account(bytes int) int {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.allocated += bytes
	return d.allocated
}

// Upload allocates a buffer that holds a copy of src.
func Upload[T any](d *Device, src []T) (*Buffer[T], error) {
	b, err := NewBuffer[T](d, len(src))
	if err != nil {
		return nil, err
	}
	if err := b.Write(src); err != nil {
		b.Close()
		return nil, err
	}
	return b, nil
}

// Len returns the number of elements.
func (b *Buffer[T]) Len() int { return b.length }

// Slice returns the elements from one index up to another, as b[from:to] would, and panics as
// that would. It shares b's memory, and closing either closes both. Kernels take only slices
// that start at 0.
func (b *Buffer[T]) Slice(from, to int) *Buffer[T] {
	if from < 0 || to < from || to > b.length {
		panic(fmt.Sprintf("gpu: slice bounds [%d:%d] out of range with length %d", from, to, b.length))
	}
	width := int(reflect.TypeFor[T]().Size())
	return &Buffer[T]{b.cut(from*width, to*width), to - from}
}

// Close frees the buffer once the kernels that use it have run.
func (b *Buffer[T]) Close() { b.close() }
