// Package datatype describes data that lies scattered in memory, as MPI's datatypes do, and copies
// it to and from a packed stream of bytes. It is not part of the public API.
//
// A type's shape never changes, and its memory grows with its description and not with the number
// of elements that it describes.
package datatype

import (
	"errors"
	"sync/atomic"

	"github.com/gorun-mpi/gorun/collectives/reduce"
	"github.com/gorun-mpi/gorun/runtime/core/attribute"
)

// The causes of this package's errors.
var (
	ErrCount       = errors.New("invalid count")
	ErrArgument    = errors.New("invalid argument for a datatype")
	ErrUncommitted = errors.New("the datatype has not been committed")
	ErrNilBuffer   = errors.New("the buffer is a null pointer")
	ErrRoom        = errors.New("the packed buffer is too short")
)

// Type is a sequence of basic elements, each at a displacement from an origin.
type Type struct {
	shape

	// Name and Attributes are the user's, and no other type inherits them.
	Name       string
	Attributes attribute.Set

	width     int // the size of a predefined basic type, and zero for any other
	committed atomic.Bool
	views     [viewSlots]atomic.Pointer[view]
	viewsMade atomic.Uint32
}

// shape is the part of a type that never changes.
type shape struct {
	bounds
	layout   piece // where the bytes are
	members  []member
	elements int
	external int   // the size in external32
	basic    *Type // the one predefined type of which all the data consists, if there is one
	recipe   recipe

	// Only predefined types and their duplicates have these.
	scalar  scalar
	element reduce.Type
	padded  *Type // a pair with its padding, as plain bytes
}

// member is a stretch of a type's signature. Only basic elements have none.
type member struct {
	count int
	of    *Type
}

// Size is the number of bytes of data in one item.
func (t *Type) Size() int { return t.layout.size }

// LowerBound is the displacement at which an item begins, for the purpose of placing others.
func (t *Type) LowerBound() int { return t.lower.at }

// Extent is the distance from one item of an array to the next.
func (t *Type) Extent() int { return t.upper.at - t.lower.at }

// Span returns the displacement of the lowest byte of count items, and the length from there to
// the highest. For one item these are MPI's true lower bound and true extent.
func (t *Type) Span(count int) (lowest, length int) {
	if count == 0 || t.Size() == 0 {
		return 0, 0
	}
	last := (count - 1) * t.Extent()
	return t.first + min(last, 0), t.end - t.first + max(last, -last)
}

// Predefined reports whether t is one of MPI's named types, or one of Fortran's kinds.
func (t *Type) Predefined() bool {
	return t.recipe.combiner == CombinerNamed || fortranKinds[t.recipe.combiner] != nil
}

// Commit allows t to describe buffers.
func (t *Type) Commit() { t.committed.Store(true) }

// Clone returns a type that answers every question as t does, but has no name or attributes.
func (t *Type) Clone() *Type {
	clone := &Type{shape: t.shape}
	clone.committed.Store(t.committed.Load())
	return clone
}

// Items returns how many items make up size bytes, if that is a whole number.
func (t *Type) Items(size int) (count int, whole bool) {
	if t.Size() == 0 {
		return 0, size == 0
	}
	return size / t.Size(), size%t.Size() == 0
}

// Elements returns how many basic elements make up size bytes, if that is a whole number.
func (t *Type) Elements(size int) (count int, whole bool) {
	return t.convert(size, (*Type).Size, (*Type).elementCount)
}

// SizeOfElements returns the bytes in the first count basic elements of an array of t.
func (t *Type) SizeOfElements(count int) int {
	size, _ := t.convert(count, (*Type).elementCount, (*Type).Size)
	return size
}

func (t *Type) elementCount() int { return t.elements }

// convert measures the start of an array of t in one unit, given its amount in another.
func (t *Type) convert(amount int, from, to func(*Type) int) (result int, exact bool) {
	if t.Size() == 0 {
		return 0, amount == 0
	}
	result, amount = amount/from(t)*to(t), amount%from(t)
	for _, m := range t.members {
		if amount < m.count*from(m.of) {
			rest, exact := m.of.convert(amount, from, to)
			return result + rest, exact
		}
		result += m.count * to(m.of)
		amount -= m.count * from(m.of)
	}
	return result, amount == 0
}
