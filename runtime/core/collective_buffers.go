package core

import (
	"fmt"
	"math"
	"unsafe"

	"github.com/gorun-mpi/gorun/collectives"
	"github.com/gorun-mpi/gorun/collectives/ledger"
	"github.com/gorun-mpi/gorun/runtime/engine"
)

// InPlace stands for one of a collective's two buffers, as MPI_IN_PLACE does: the data are in the
// other. Plain bytes that coincide in the same way need no such mark.
var InPlace = engine.Packed(inPlace{})

type inPlace struct{}

var errInPlace = fmt.Errorf("%w: this buffer cannot be in place", ErrOverlap)

func (inPlace) Size() int                { return 0 }
func (inPlace) Pack([]byte, int) error   { return errInPlace }
func (inPlace) Unpack([]byte, int) error { return errInPlace }

func isInPlace(b engine.Buffer) bool {
	_, is := b.Packer().(inPlace)
	return is
}

func refuseInPlace(b engine.Buffer) error {
	if isInPlace(b) {
		return errInPlace
	}
	return nil
}

func viewOf(b engine.Buffer) collectives.Buffer {
	if b.Packer() == nil {
		return collectives.Bytes(b.Bytes)
	}
	return collectives.Packed(b.Packer())
}

// alike checks two buffers that must have one length, of which src may be InPlace.
func alike(dst, src engine.Buffer) (out, in collectives.Buffer, fault error) {
	if isInPlace(src) {
		src = dst
	}
	out, in = viewOf(dst), viewOf(src)
	switch {
	case isInPlace(dst):
		fault = errInPlace
	case out.Size() != in.Size():
		fault = fmt.Errorf("%w: one buffer has %d bytes and the other %d", ErrLength, out.Size(), in.Size())
	case overlap(dst.Bytes, src.Bytes) && &dst.Bytes[0] != &src.Bytes[0]:
		fault = ErrOverlap
	}
	return out, in, fault
}

// overlap reports whether two slices share memory. Buffers live on the heap, and so do not move.
func overlap(a, b []byte) bool {
	x, y := uintptr(unsafe.Pointer(unsafe.SliceData(a))), uintptr(unsafe.Pointer(unsafe.SliceData(b)))
	return max(x, y) < min(x+uintptr(len(a)), y+uintptr(len(b)))
}

// listOf converts a v form's blocks, in one of the communicator's two lists. leaveLists must follow.
func (c *Comm) listOf(which int, blocks []engine.Buffer) []collectives.Buffer {
	list := &c.collective.lists[which]
	for _, block := range blocks {
		*list = append(*list, viewOf(block))
	}
	return *list
}

// leaveLists is leave, and lets go of the user's memory that the lists hold.
func (c *Comm) leaveLists(err error) error {
	for i, list := range c.collective.lists {
		clear(list)
		c.collective.lists[i] = list[:0]
	}
	return c.leave(err)
}

func rooted(kind ledger.Kind, bytes, root int) ledger.Call {
	call := kind.Of(bytes)
	call.Root = int32(min(max(root, math.MinInt32), math.MaxInt32))
	return call
}

func (c *Comm) noSuchRoot() error {
	return fmt.Errorf("%w: the ranks are 0 to %d", ErrRank, len(c.peers)-1)
}

func (c *Comm) notBlocks(bytes int) error {
	return fmt.Errorf("%w: %d bytes do not divide among %d ranks", ErrLength, bytes, len(c.peers))
}

func (c *Comm) checkCount(blocks int) error {
	if blocks != len(c.peers) {
		return fmt.Errorf("%w: there are %d blocks for %d ranks", ErrLength, blocks, len(c.peers))
	}
	return nil
}
