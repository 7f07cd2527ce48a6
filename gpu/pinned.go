package gpu

import "unsafe"

// Pinned is host memory that its device reaches without help from the CPU. Read and Write move
// any part of it at the full speed of the bus, while an ordinary slice costs a copy on the way.
type Pinned[T any] struct {
	Slice []T // must not be used once this or its device is closed
	owner *resource
}

// NewPinned allocates length zeroed elements. That is slow, so keep them for many transfers.
func NewPinned[T any](d *Device, length int) (*Pinned[T], error) {
	call, size, err := measure[T](d, "pinned memory for", length)
	if err != nil {
		return nil, err
	}
	if err := d.use(); err != nil {
		return nil, err
	}
	defer d.done()
	pinned, err := d.cl.Context.NewPinned(d.cl.Queue, max(size, 1))
	if err != nil {
		return nil, failure(call, err)
	}
	clear(pinned.Bytes)
	owner := d.adopt("pinned memory", pinned.Release)
	d.mu.Lock()
	defer d.mu.Unlock()
	if !owner.closed {
		d.pinned[owner] = pinned.Bytes
	}
	return &Pinned[T]{unsafe.Slice((*T)(unsafe.Pointer(&pinned.Bytes[0])), length), owner}, nil
}

// Close frees the memory.
func (p *Pinned[T]) Close() { p.owner.close() }

// isPinned says whether host is part of one of the device's Pinned.
func (d *Device) isPinned(host []byte) bool {
	address := func(b []byte) uintptr { return uintptr(unsafe.Pointer(unsafe.SliceData(b))) }
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, pinned := range d.pinned {
		if len(host) > 0 && address(host)-address(pinned) < uintptr(len(pinned)) {
			return true
		}
	}
	return false
}
