package mpi

import "github.com/gorun-mpi/gorun/collectives/reduce"

// Op says how a reduction combines elements of type T. Pass [Sum] and its kin as they are, without
// calling them, or make one with [NewOp]. An Op that has no meaning for T does not compile.
type Op[T any] func() *Reduction[T]

// Reduction is an [Op] made ready for its type. Programs have no need to touch it.
type Reduction[T any] reduce.Op

// The sets of types that the predefined operations accept.
type (
	// Integer is any integer type.
	Integer interface {
		~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~uintptr
	}

	// Float is any floating-point type.
	Float interface{ ~float32 | ~float64 }

	// Real is any number that has an order.
	Real interface{ Integer | Float }

	// Number is any number.
	Number interface {
		Real | ~complex64 | ~complex128
	}
)

// Sum adds. The rounding of floats depends on the number of ranks, their places and the length.
func Sum[T Number]() *Reduction[T] { return predefined[T](reduce.Sum) }

// ExactSum gives the true sum, rounded once, so the result is the same however the job is run.
func ExactSum[T Float]() *Reduction[T] { return predefined[T](reduce.ExactSum) }

// Prod multiplies.
func Prod[T Number]() *Reduction[T] { return predefined[T](reduce.Prod) }

// Min takes the least value, or a NaN if there is one.
func Min[T Real]() *Reduction[T] { return predefined[T](reduce.Min) }

// Max takes the greatest value, or a NaN if there is one.
func Max[T Real]() *Reduction[T] { return predefined[T](reduce.Max) }

// BitAnd is the & operator.
func BitAnd[T Integer]() *Reduction[T] { return predefined[T](reduce.BitAnd) }

// BitOr is the | operator.
func BitOr[T Integer]() *Reduction[T] { return predefined[T](reduce.BitOr) }

// BitXor is the ^ operator.
func BitXor[T Integer]() *Reduction[T] { return predefined[T](reduce.BitXor) }

// And is true where every rank has true.
func And[T ~bool]() *Reduction[T] { return predefined[T](reduce.LogicalAnd) }

// Or is true where any rank has true.
func Or[T ~bool]() *Reduction[T] { return predefined[T](reduce.LogicalOr) }

func predefined[T any](operator reduce.Operator) *Reduction[T] {
	op, _ := reduce.Predefined(operator, reduce.TypeFor[T]()) // the callers' constraints rule out an error
	return (*Reduction[T])(op)
}

// NewOp makes an operation of a function that is associative and commutative.
// Every rank must use the same function, since any of them may do another's share of the work.
func NewOp[T any](combine func(a, b T) T) Op[T] { return newOp(combine, true) }

// NewOrderedOp is [NewOp] for a function that does not commute, such as a product of matrices.
// Its a always comes from lower ranks than its b.
func NewOrderedOp[T any](combine func(a, b T) T) Op[T] { return newOp(combine, false) }

func newOp[T any](combine func(a, b T) T, commutes bool) Op[T] {
	width := max(widthOf[T](), 1)
	op := reduce.New(width, commutes, func(dst, a, b []byte) {
		n := len(dst) / width
		results, left, right := sliceOf[T](dst, n), sliceOf[T](a, n), sliceOf[T](b, n)
		for i := range results {
			results[i] = combine(left[i], right[i])
		}
	})
	return func() *Reduction[T] { return (*Reduction[T])(op) }
}

func (op Op[T]) core() *reduce.Op {
	if op == nil {
		return nil
	}
	return (*reduce.Op)(op())
}
