package datatype

import (
	"fmt"
	"unsafe"

	"github.com/gorun-mpi/gorun/runtime/engine"
)

// firstPage is below any address of data.
const firstPage = 4096

// Buffer describes count items of t at origin, which is nil if t holds absolute addresses.
// Items that lie in one run become plain bytes.
func (t *Type) Buffer(origin unsafe.Pointer, count int) (engine.Buffer, error) {
	return t.BufferAt(origin, 0, count)
}

// BufferAt is Buffer for items that start offset bytes from origin.
func (t *Type) BufferAt(origin unsafe.Pointer, offset, count int) (engine.Buffer, error) {
	size, err := t.PackedSize(count)
	switch {
	case err != nil:
		return engine.Buffer{}, err
	case !t.committed.Load():
		return engine.Buffer{}, ErrUncommitted
	case size == 0:
		return engine.Buffer{}, nil
	case origin == nil && offset+t.first < firstPage:
		return engine.Buffer{}, ErrNilBuffer
	case t.layout.loop == nil && (count == 1 || t.Extent() == t.Size()):
		return engine.Buffer{Bytes: unsafe.Slice((*byte)(unsafe.Add(origin, offset+t.layout.offset)), size)}, nil
	}
	return t.view(viewKey{origin, offset, count}).buffer, nil
}

// PlainSize is a shortcut past BufferAt for the usual call. If it is not zero, the items are that many bytes at the origin.
func (t *Type) PlainSize(count int) int {
	if uint(count) >= 1<<32 {
		return 0
	}
	return count * t.width
}

// PackedSize is the number of bytes in count items.
func (t *Type) PackedSize(count int) (int, error) {
	size, ok := product(count, t.Size())
	if count < 0 || !ok {
		return 0, fmt.Errorf("%w: %d items of %d bytes", ErrCount, count, t.Size())
	}
	return size, nil
}

// view is an engine.Packer for scattered items. It never changes, so calls can share it.
type view struct {
	viewKey
	layout piece
	buffer engine.Buffer // of the view itself, since making one allocates
}

type viewKey struct {
	origin        unsafe.Pointer
	offset, count int
}

// viewSlots is how many views a type remembers. Programs use a type on the same few buffers again
// and again, and those calls then allocate nothing.
const viewSlots = 8

func (t *Type) view(key viewKey) *view {
	for i := range t.views {
		if v := t.views[i].Load(); v != nil && v.viewKey == key {
			return v
		}
	}
	v := &view{viewKey: key, layout: t.layout.repeated(key.count, t.Extent())}
	v.buffer = engine.Packed(v)
	t.views[t.viewsMade.Add(1)%viewSlots].Store(v)
	return v
}

func (v *view) Size() int { return v.layout.size }

func (v *view) Pack(dst []byte, offset int) error { return v.move(dst, offset, false) }

func (v *view) Unpack(src []byte, offset int) error { return v.move(src, offset, true) }

func (v *view) move(packed []byte, offset int, unpack bool) error {
	if offset < 0 || len(packed) > v.Size()-offset {
		return fmt.Errorf("%w: %d bytes from %d on, of %d", ErrCount, len(packed), offset, v.Size())
	}
	if len(packed) > 0 {
		mover{v.origin, unpack}.piece(v.layout, v.offset, offset, packed)
	}
	return nil
}

// Pack copies count items at origin to the start of dst, and returns their size.
func (t *Type) Pack(dst []byte, origin unsafe.Pointer, count int) (int, error) {
	return t.transfer(dst, origin, count, false)
}

// Unpack fills count items at origin from the start of src, and returns their size.
func (t *Type) Unpack(src []byte, origin unsafe.Pointer, count int) (int, error) {
	return t.transfer(src, origin, count, true)
}

func (t *Type) transfer(packed []byte, origin unsafe.Pointer, count int, unpack bool) (int, error) {
	buffer, err := t.Buffer(origin, count)
	if err != nil {
		return 0, err
	}
	size := count * t.Size()
	switch {
	case size > len(packed):
		return 0, noRoom(size, packed)
	case buffer.Packer() != nil:
		return size, buffer.Packer().(*view).move(packed[:size], 0, unpack)
	case unpack:
		return copy(buffer.Bytes, packed), nil
	}
	return copy(packed, buffer.Bytes), nil
}

func noRoom(size int, packed []byte) error {
	return fmt.Errorf("%w: the data takes %d bytes and %d remain", ErrRoom, size, len(packed))
}
