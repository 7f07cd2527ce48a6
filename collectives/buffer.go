package collectives

import (
	"math/bits"
	"sync"
	"unsafe"

	"github.com/gorun-mpi/gorun/internal/memcopy"
)

// Packer is data that is not contiguous memory, seen as a sequence of bytes.
type Packer interface {
	Size() int
	Pack(dst []byte, offset int) error
	Unpack(src []byte, offset int) error
}

// A Lender is a Packer that stages its data in memory of its own, where a reduction can work on
// them without two more copies. Stretches are asked for in order, and all but the last are as long
// as the first. Each is lent until the next.
type Lender interface {
	// View returns a stretch of the data.
	View(offset, size int) ([]byte, error)

	// Room returns memory for a stretch, which takes effect when it is given to Unpack. If the
	// stretch has been viewed, it is that same memory.
	Room(offset, size int) ([]byte, error)
}

// Buffer is plain bytes, or a stretch of a Packer. The zero value is empty.
// It is four words long, so that the compiler keeps it in registers.
type Buffer struct {
	data         any // the first byte's address, or the Packer
	offset, size int
}

// Bytes returns a buffer of plain bytes.
func Bytes(bytes []byte) Buffer { return Buffer{data: unsafe.SliceData(bytes), size: len(bytes)} }

// Packed returns the whole of a packer as a buffer.
func Packed(packer Packer) Buffer { return Buffer{data: packer, size: packer.Size()} }

// Size is the buffer's length in bytes.
func (b Buffer) Size() int { return b.size }

// Plain returns the buffer's memory, if it is contiguous.
func (b Buffer) Plain() (bytes []byte, ok bool) { return b.bytes(), !b.packed() }

func (b Buffer) packed() bool {
	_, plain := b.data.(*byte)
	return !plain && b.data != nil
}

// bytes is nil for a packer.
func (b Buffer) bytes() []byte {
	if first, plain := b.data.(*byte); plain {
		return unsafe.Slice(first, b.size)
	}
	return nil
}

// Piece returns length bytes from an offset, or as many of those as there are.
func (b Buffer) Piece(offset, length int) Buffer {
	if b.size <= offset {
		return Buffer{}
	}
	if first, plain := b.data.(*byte); plain {
		return Buffer{data: (*byte)(unsafe.Add(unsafe.Pointer(first), offset)), size: min(length, b.size-offset)}
	}
	return Buffer{b.data, b.offset + offset, min(length, b.size-offset)}
}

// Pack copies from an offset until dst is full or the buffer ends.
func (b Buffer) Pack(dst []byte, offset int) error {
	switch {
	case offset >= b.size:
		return nil
	case !b.packed():
		memcopy.Copy(dst, b.bytes()[offset:])
		return nil
	}
	return b.data.(Packer).Pack(dst[:min(len(dst), b.size-offset)], b.offset+offset)
}

// Unpack copies to an offset until src or the buffer ends.
func (b Buffer) Unpack(src []byte, offset int) error {
	switch {
	case offset >= b.size:
		return nil
	case !b.packed():
		memcopy.Copy(b.bytes()[offset:], src)
		return nil
	}
	return b.data.(Packer).Unpack(src[:min(len(src), b.size-offset)], b.offset+offset)
}

// Same reports whether two buffers start at the same data, as in a call that works in place.
// Packers must be comparable.
func (b Buffer) Same(other Buffer) bool {
	if first, plain := b.data.(*byte); plain {
		otherFirst, _ := other.data.(*byte)
		return first == otherFirst && b.size > 0 && other.size > 0
	}
	return b.data != nil && b.data == other.data && b.offset == other.offset
}

// stagingBytes is how much passes at once from one packer to another.
const stagingBytes = 256 << 10

// Copy fills dst from src, which is as long. If they overlap, dst must not start later.
func Copy(dst, src Buffer) error {
	switch {
	case dst.Same(src):
		return nil
	case !dst.packed() && !src.packed():
		memcopy.Copy(dst.bytes(), src.bytes())
		return nil
	case !dst.packed():
		return src.Pack(dst.bytes(), 0)
	case !src.packed():
		return dst.Unpack(src.bytes(), 0)
	}
	stage := borrow(min(src.size, stagingBytes))
	defer stage.release()
	for at := 0; at < src.size; at += stagingBytes {
		if err := src.Pack(stage.bytes, at); err != nil {
			return err
		}
		if err := dst.Unpack(stage.bytes, at); err != nil {
			return err
		}
	}
	return nil
}

// Blocks is a buffer for each rank.
type Blocks struct {
	whole Buffer
	block int
	list  []Buffer
}

// Cut returns the blocks of a given length that lie one after another in whole. If it is too
// short for that, the last are shorter or empty.
func Cut(whole Buffer, block int) Blocks { return Blocks{whole: whole, block: block} }

// List returns blocks that may each have any length and lie anywhere.
func List(list []Buffer) Blocks { return Blocks{list: list} }

// At returns a rank's block.
func (b *Blocks) At(rank int) Buffer {
	if b.list != nil {
		return b.list[rank]
	}
	return b.whole.Piece(rank*b.block, b.block)
}

func (b *Blocks) longest() int {
	longest := b.block
	for i := range b.list {
		longest = max(longest, b.list[i].size)
	}
	return longest
}

// piece returns length bytes from an offset, or as many of those as there are.
func piece(bytes []byte, offset, length int) []byte {
	offset = min(offset, len(bytes))
	return bytes[offset:min(offset+length, len(bytes))]
}

// place copies src to dst, unless that is where it is.
func place(dst, src []byte) {
	if len(dst) > 0 && &dst[0] != &src[0] {
		memcopy.Copy(dst, src)
	}
}

// scratch is memory on loan for part of a call. All teams draw on the same pools, so a process
// holds only what its busiest moment needed, and the collector takes that back in time.
type scratch struct{ bytes []byte }

var scratchPools [bits.UintSize]sync.Pool // by the logarithm of the capacity

func borrow(size int) *scratch {
	class := bits.Len(uint(max(size, 64) - 1))
	s, ok := scratchPools[class].Get().(*scratch)
	if !ok {
		s = &scratch{make([]byte, 1<<class)}
	}
	s.bytes = s.bytes[:size]
	return s
}

func (s *scratch) release() { scratchPools[bits.Len(uint(cap(s.bytes)-1))].Put(s) }
