package datatype

import (
	"fmt"
	"math/bits"
)

// limit bounds every size and displacement, so that a few of them can be added without overflow.
const limit = 1 << 60

// bounds say how much room a type takes.
type bounds struct {
	lower, upper edge
	first, end   int // of the data itself
	alignment    int
}

// edge is a lower or upper bound. Of two edges, the firmer prevails wherever it lies.
type edge struct {
	at       int
	firmness int
}

const (
	absent   = iota // the type is empty
	fromData        // where the data happens to end
	explicit        // set by Resized
)

// widen moves e to other if that is firmer, or as firm and further in the direction of sign.
func (e *edge) widen(other edge, shift, sign int) {
	other.at += shift
	if other.firmness > e.firmness || other.firmness != absent && other.firmness == e.firmness && sign*other.at > sign*e.at {
		*e = other
	}
}

// builder assembles a type from blocks of others. It keeps the first error that it meets.
type builder struct {
	shape
	pieces []piece
	size   int
	mixed  bool
	err    error
}

func (b *builder) fail(cause error, format string, args ...any) {
	if b.err == nil {
		b.err = fmt.Errorf("%w: %s", cause, fmt.Sprintf(format, args...))
	}
}

// product multiplies, and reports whether the result is within the limit.
func product(x, y int) (int, bool) {
	high, low := bits.Mul64(uint64(max(x, -x)), uint64(max(y, -y)))
	return x * y, high == 0 && low <= limit
}

func (b *builder) times(x, y int) int {
	result, ok := product(x, y)
	if !ok {
		b.fail(ErrCount, "the datatype would span more than 2^60 bytes")
		return 0
	}
	return result
}

func (b *builder) bounded(x int) int { return b.times(x, 1) }

// add appends count blocks, stride bytes apart from displacement on, each of length items of old.
func (b *builder) add(displacement, count, stride, length int, old *Type) {
	if count < 0 {
		b.fail(ErrCount, "%d is negative", count)
	}
	if length < 0 {
		b.fail(ErrArgument, "the block length %d is negative", length)
	}
	if count <= 0 || length <= 0 {
		return
	}
	items := b.times(count, length)
	lastBlock, lastItem := b.times(count-1, stride), b.times(length-1, old.Extent())
	lowest := b.bounded(displacement) + min(lastBlock, 0) + min(lastItem, 0)
	highest := displacement + max(lastBlock, 0) + max(lastItem, 0)
	b.lower.widen(old.lower, lowest, -1)
	b.upper.widen(old.upper, highest, +1)
	size := b.times(items, old.Size())
	if size == 0 || b.err != nil {
		return
	}
	if b.size == 0 {
		b.first, b.end, b.basic = lowest+old.first, highest+old.end, old.basic
	}
	b.first, b.end = min(b.first, lowest+old.first), max(b.end, highest+old.end)
	b.alignment = max(b.alignment, old.alignment)
	b.mixed = b.mixed || b.basic != old.basic
	b.size = b.bounded(b.size + size)
	b.elements += items * old.elements
	b.external += items * old.external
	if last := len(b.members) - 1; last >= 0 && b.members[last].of == old {
		b.members[last].count += items
	} else {
		b.members = append(b.members, member{items, old})
	}
	b.pieces = appendPiece(b.pieces, old.layout.repeated(length, old.Extent()).repeated(count, stride).shifted(displacement))
}

func (b *builder) resize(lower, extent int) {
	b.lower = edge{b.bounded(lower), explicit}
	b.upper = edge{lower + b.bounded(extent), explicit}
}

// finish compiles the type. Unless its upper bound was set, its extent is padded as C pads a struct.
func (b *builder) finish(r recipe) (*Type, error) {
	if b.upper.firmness == fromData && b.alignment > 1 {
		b.upper.at += (b.lower.at - b.upper.at) & (b.alignment - 1)
	}
	for _, displacement := range []int{b.lower.at, b.upper.at, b.first, b.end} {
		b.bounded(displacement)
	}
	if b.err != nil {
		return nil, b.err
	}
	if b.mixed {
		b.basic = nil
	}
	b.layout, b.recipe = join(b.pieces), r
	return &Type{shape: b.shape}, nil
}
