package calls

import (
	"errors"
	"math"
	"math/bits"

	"github.com/gorun-mpi/gorun/bindings/c/abi"
	"github.com/gorun-mpi/gorun/runtime/core"
	"github.com/gorun-mpi/gorun/runtime/core/datatype"
	"github.com/gorun-mpi/gorun/runtime/engine"
)

// partners counts the ranks that a collective exchanges blocks with.
func (c *Comm) partners() int {
	if c.core.Inter() != nil {
		return c.core.RemoteSize()
	}
	return c.core.Size()
}

// roles says what this rank does in a collective with a root. On an intracommunicator the root is
// a member too. On an intercommunicator the root's group has no members.
func (c *Comm) roles(root int) (isRoot, isMember bool, err error) {
	inter := c.core.Inter() != nil
	switch {
	case inter && (root == abi.Root || root == abi.ProcNull):
		return root == abi.Root, false, nil
	case root < 0 || root >= c.partners():
		return false, false, fail(abi.ErrRoot, "the root is %d, and the ranks are 0 to %d", root, c.partners()-1)
	}
	return !inter && root == c.core.Rank(), true, nil
}

// isInPlace reports whether an argument that may be MPI_IN_PLACE is.
func (c *Comm) isInPlace(address Address) bool { return address == inPlace && c.core.Inter() == nil }

var errNoDatatype = fail(abi.ErrType, "the datatype is MPI_DATATYPE_NULL, or no datatype at all")

// The functions that take an *error record a failure there, so that a call can describe all its
// buffers and check once.

// block describes n equal blocks of count items. t is nil if its handle was bad.
func block(err *error, address Address, n, count int, t *Datatype) engine.Buffer {
	if t == nil {
		*err = errNoDatatype
		return engine.Buffer{}
	}
	return items(err, address, n, count, t.core)
}

func items(err *error, address Address, n, count int, t *datatype.Type) engine.Buffer {
	high, total := bits.Mul64(uint64(n), uint64(count))
	if count < 0 || high != 0 || total > math.MaxInt {
		*err = negative(count, "a count")
		return engine.Buffer{}
	}
	buffer, failure := bufferAt(t, address, 0, int(total))
	if failure != nil {
		*err = failure
	}
	return buffer
}

// ownBlock is block for an argument that is MPI_IN_PLACE if allowed says so.
func (c *Comm) ownBlock(err *error, allowed bool, address Address, n, count int, t *Datatype) engine.Buffer {
	if allowed && c.isInPlace(address) {
		return core.InPlace
	}
	return block(err, address, n, count, t)
}

// blocksOf describes the n blocks of a v form, whose displacements count items.
func blocksOf(address Address, counts, displacements Ints, t *Datatype, n int) ([]engine.Buffer, error) {
	if t == nil {
		return nil, errNoDatatype
	}
	return eachBlock(counts, displacements, n, func(_, count, displacement int) (engine.Buffer, error) {
		return bufferAt(t.core, address, displacement*t.core.Extent(), count)
	})
}

// typedBlocksOf describes the n blocks of a w form, whose displacements count bytes.
func typedBlocksOf(address Address, counts, displacements Ints, types DatatypeArray, n int) ([]engine.Buffer, error) {
	if err := checkArray(types.Address, n); err != nil {
		return nil, err
	}
	return eachBlock(counts, displacements, n, func(i, count, displacement int) (engine.Buffer, error) {
		t, err := types.At(i, false)
		if err != nil {
			return engine.Buffer{}, err
		}
		return bufferAt(t.core, address, displacement, count)
	})
}

func eachBlock(counts, displacements Ints, n int, describe func(i, count, displacement int) (engine.Buffer, error)) ([]engine.Buffer, error) {
	err := errors.Join(checkArray(counts.Address, n), checkArray(displacements.Address, n))
	blocks := make([]engine.Buffer, n)
	for i := 0; i < n && err == nil; i++ {
		if count := counts.At(i); count != 0 {
			blocks[i], err = describe(i, count, displacements.At(i))
		}
	}
	return blocks, err
}
