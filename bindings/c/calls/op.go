package calls

import (
	"errors"
	"math"
	"runtime"
	"slices"
	"sync/atomic"
	"unsafe"

	"github.com/gorun-mpi/gorun/bindings/c/abi"
	"github.com/gorun-mpi/gorun/collectives/reduce"
	"github.com/gorun-mpi/gorun/runtime/core/datatype"
	"github.com/gorun-mpi/gorun/runtime/engine"
)

// Op is a reduction operator.
type Op struct {
	handle
	operator reduce.Operator // zero for those that only one-sided calls take

	// A user's operator.
	function Address
	commutes bool
}

func predefineOps() {
	Ops.open("Op", "MPI_OP_NULL")
	for standard, operator := range map[int]reduce.Operator{
		abi.Sum: reduce.Sum, abi.Prod: reduce.Prod, abi.Min: reduce.Min, abi.Max: reduce.Max,
		abi.Band: reduce.BitAnd, abi.Bor: reduce.BitOr, abi.Bxor: reduce.BitXor,
		abi.Land: reduce.LogicalAnd, abi.Lor: reduce.LogicalOr, abi.Lxor: reduce.LogicalXor,
		abi.Minloc: reduce.MinLoc, abi.Maxloc: reduce.MaxLoc, abi.Replace: 0, abi.NoOp: 0,
	} {
		Ops.predefine(standard, &Op{operator: operator, commutes: operator != 0})
	}
}

// OpCreate wraps a C function.
func OpCreate(function Address, commutes bool) (*Op, error) {
	if function == 0 {
		return nil, fail(abi.ErrArg, "the function is NULL")
	}
	return &Op{function: function, commutes: commutes}, nil
}

// OpFree only checks: reductions under way keep the operator alive.
func OpFree(op *Op) error {
	if op.predefined() {
		return fail(abi.ErrOp, "a predefined operator cannot be freed")
	}
	return nil
}

// OpCommutative reports whether the order of operands is free.
func OpCommutative(op *Op) (bool, error) { return op.commutes, nil }

// reduction is an operator bound to a datatype.
type reduction struct {
	op      *reduce.Op
	operand *datatype.Type // describes the buffers
	user    *userReduction // nil for a predefined operator
}

func (op *Op) bind(t *Datatype) (r reduction, err error) {
	switch {
	case op.function != 0:
		r.operand, r.user = t.core, &userReduction{function: op.function, datatype: t}
		r.op = reduce.New(max(t.core.Size(), 1), op.commutes, r.user.apply)
	case op.operator == 0:
		err = fail(abi.ErrOp, "MPI_REPLACE and MPI_NO_OP are only for one-sided calls")
	default:
		if r.op, r.operand, err = t.core.Reduction(op.operator); err != nil {
			err = fail(abi.ErrOp, "%w", err)
		}
	}
	return r, err
}

// ReduceLocal sets inout = in op inout.
func ReduceLocal(in, inout Address, count int, t *Datatype, op *Op) error {
	r, err := op.bind(t)
	if err != nil {
		return err
	}
	a, err := bufferAt(r.operand, in, 0, count)
	if err != nil {
		return err
	}
	b, err := bufferAt(r.operand, inout, 0, count)
	switch {
	case err != nil || count == 0:
		return err
	case r.user != nil:
		r.user.call(in, inout, count)
		return nil
	case a.Packer() == nil && b.Packer() == nil:
		r.op.Apply(b.Bytes, a.Bytes, b.Bytes)
		return nil
	}
	left, right := make([]byte, a.Size()), make([]byte, b.Size())
	if err := errors.Join(pack(left, a), pack(right, b)); err != nil {
		return err
	}
	r.op.Apply(right, left, right)
	return unpack(b, right)
}

// userReduction presents a C function, which wants items as they lie in memory and overwrites its
// right operand, as a reduce.Kernel.
type userReduction struct {
	function   Address
	datatype   *Datatype
	background bool // the kernel is called on a goroutine, where C, R and Python code must not run
	scratch    [2][]byte
}

// errandsPossible is set once a user's operator has been used in the background.
var errandsPossible atomic.Bool

// runErrands does, in a call that does not wait, what waits do for reductions in the background.
func runErrands() {
	if errandsPossible.Load() {
		rt.Engine().RunErrands()
	}
}

func (u *userReduction) apply(dst, a, b []byte) {
	switch {
	case len(dst) == 0:
	case u.background:
		rt.Engine().Errand(func() { u.combine(dst, a, b) })
	default:
		u.combine(dst, a, b)
	}
}

func (u *userReduction) combine(dst, a, b []byte) {
	t := u.datatype.core
	count := len(dst) / t.Size()
	lowest, length := t.Span(count)
	lowest &^= 15 // keeps the items aligned
	length += 15

	// The buffers were described in the same way when the call began, so nothing here can fail.
	layOut := func(scratch *[]byte, packed []byte) (engine.Buffer, Address) {
		*scratch = slices.Grow((*scratch)[:0], length)[:length]
		buffer, _ := t.BufferAt(unsafe.Pointer(&(*scratch)[0]), -lowest, count)
		_ = unpack(buffer, packed)
		return buffer, addressOf(*scratch).plus(-lowest)
	}
	if whole, _ := t.Buffer(unsafe.Pointer(&dst[0]), count); addressOf(whole.Bytes) == addressOf(dst) {
		if &dst[0] == &a[0] {
			u.scratch[0] = append(u.scratch[0][:0], a...)
			a = u.scratch[0]
		}
		copy(dst, b)
		u.call(addressOf(a), addressOf(dst), count)
		runtime.KeepAlive(a)
		runtime.KeepAlive(dst)
		return
	}
	_, in := layOut(&u.scratch[0], a)
	result, inout := layOut(&u.scratch[1], b)
	u.call(in, inout, count)
	_ = pack(dst, result)
}

// call runs the function. The count is a word, which the function may take for an int or an MPI_Count.
func (u *userReduction) call(in, inout Address, count int) {
	handle := Datatypes.retain(u.datatype)
	defer Datatypes.release(u.datatype)
	for done := 0; done < count; done += math.MaxInt32 {
		n, offset := min(count-done, math.MaxInt32), done*u.datatype.core.Extent()
		library.Invoke(u.function, in.plus(offset), inout.plus(offset), &n, &handle)
	}
}
