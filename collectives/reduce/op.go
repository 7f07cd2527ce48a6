// Package reduce holds the operations that reductions apply to their elements.
// It is not part of the public API.
//
// Operations work on bytes in the host's order, at any alignment. The predefined ones allocate
// nothing and give the same bits whichever vector instructions the processor has.
//
// In a floating-point Sum, Prod, Min or Max, a NaN operand is the result, made quiet but with its
// payload, which is how R marks a missing value. Of two NaNs the left one wins, so ranks that must
// agree on every bit must agree on the order of operands. Min and Max put -0 below +0.
package reduce

import (
	"fmt"
	"sync"
)

// A Kernel sets dst[i] = a[i] op b[i] for each element. The three slices have one length.
// dst may be a or b, and overlaps them in no other way.
type Kernel func(dst, a, b []byte)

// An Op is an operator bound to a type of element. It never changes, so goroutines may share it.
type Op struct {
	id       ID
	size     int
	commutes bool
	plain    Kernel
	vector   vectorKernel // nil if the processor has none for this op
	exact    *Exact
}

// Predefined returns an operator for a type, or an error if it has no meaning there.
func Predefined(operator Operator, element Type) (*Op, error) {
	if operator < operators && element < types && predefined[operator][element].size != 0 {
		return &predefined[operator][element], nil
	}
	return nil, fmt.Errorf("%v is not defined for %v", operator, element)
}

// New returns a user's operation on elements of size bytes. It must be associative.
func New(size int, commutes bool, kernel Kernel) *Op {
	return &Op{id: idOf(User, Opaque), size: size, commutes: commutes, plain: kernel}
}

// ID identifies the operation to other ranks. All users' operations share one ID.
func (o *Op) ID() ID { return o.id }

// Size is the length of one element in bytes. Buffers may be cut only at its multiples.
func (o *Op) Size() int { return o.size }

// Commutes reports whether operands may be combined out of rank order.
func (o *Op) Commutes() bool { return o.commutes }

// Exact returns the steps of an ExactSum, and nil for any other operation.
// An ExactSum must go through those steps or through one Fold: each Apply rounds.
func (o *Op) Exact() *Exact { return o.exact }

func (o *Op) String() string { return o.id.String() }

// Apply sets dst = a op b, as a Kernel does.
func (o *Op) Apply(dst, a, b []byte) {
	a, b = a[:len(dst)], b[:len(dst)]
	done := 0
	if o.vector != nil && len(dst) >= vectorBytes {
		done = len(dst) &^ (vectorBytes - 1)
		o.vector(dst[:done], a, b, nil)
	}
	if done < len(dst) {
		o.plain(dst[done:], a[done:], b[done:])
	}
}

// Fold sets dst = ((inputs[0] op inputs[1]) op inputs[2]) ..., in one pass over memory.
// There is at least one input, and dst may be any of them. An ExactSum rounds once.
func (o *Op) Fold(dst []byte, inputs [][]byte) {
	for _, input := range inputs {
		_ = input[:len(dst)] // the vector kernels check no bounds
	}
	switch {
	case o.exact != nil:
		o.exact.fold(dst, inputs)
	case len(inputs) == 1:
		copy(dst, inputs[0][:len(dst)])
	case len(inputs) == 2:
		o.Apply(dst, inputs[0], inputs[1])
	case o.vector != nil && len(dst) >= vectorBytes:
		done := len(dst) &^ (vectorBytes - 1)
		o.vector(dst[:done], inputs[0], inputs[1], inputs[2:])
		o.foldPlain(dst, inputs, done)
	default:
		o.foldPlain(dst, inputs, 0)
	}
}

// foldBytes is small enough for the partial result to stay in the first-level cache.
const foldBytes = 8 << 10

var partials = sync.Pool{New: func() any { return new([]byte) }}

// foldPlain folds three or more inputs from an offset on. Only the last step of each block writes
// dst, which may be an input.
func (o *Op) foldPlain(dst []byte, inputs [][]byte, from int) {
	if from == len(dst) {
		return
	}
	block := max(foldBytes/o.size, 1) * o.size
	partial := partials.Get().(*[]byte)
	defer partials.Put(partial)
	if len(*partial) < block {
		*partial = make([]byte, block)
	}
	last := len(inputs) - 1
	for ; from < len(dst); from += block {
		to := min(from+block, len(dst))
		left, result := inputs[0][from:to], (*partial)[:to-from]
		for _, input := range inputs[1:last] {
			o.plain(result, left, input[from:to])
			left = result
		}
		o.plain(dst[from:to], left, inputs[last][from:to])
	}
}
