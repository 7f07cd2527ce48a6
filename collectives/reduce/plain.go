package reduce

import (
	"math"
	"unsafe"
)

// The kernels in this file define the results. The vector kernels must match them bit for bit.

type integer interface {
	int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64
}

type float interface{ float32 | float64 }

// elements views bytes as a slice of T. It assumes that T holds no pointer and that the processor
// allows unaligned access, as amd64 and arm64 do.
func elements[T any](bytes []byte) []T {
	var element T
	size := int(unsafe.Sizeof(element))
	if len(bytes) < size {
		return nil
	}
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(bytes))), len(bytes)/size)
}

// each makes a kernel of a function on elements. Both are inlined into the callers below.
func each[T any](dst, a, b []T, combine func(x, y T) T) {
	a, b = a[:len(dst)], b[:len(dst)]
	for i := range dst {
		dst[i] = combine(a[i], b[i])
	}
}

func operands[T any](dst, a, b []byte) (_, _, _ []T) {
	return elements[T](dst), elements[T](a), elements[T](b)
}

func sumIntegers[T integer](dst, a, b []byte) {
	d, x, y := operands[T](dst, a, b)
	each(d, x, y, func(x, y T) T { return x + y })
}

func prod[T integer | complex64 | complex128](dst, a, b []byte) {
	d, x, y := operands[T](dst, a, b)
	each(d, x, y, func(x, y T) T { return x * y })
}

func minIntegers[T integer](dst, a, b []byte) {
	d, x, y := operands[T](dst, a, b)
	each(d, x, y, func(x, y T) T { return min(x, y) })
}

func maxIntegers[T integer](dst, a, b []byte) {
	d, x, y := operands[T](dst, a, b)
	each(d, x, y, func(x, y T) T { return max(x, y) })
}

func bitAnd[T integer](dst, a, b []byte) {
	d, x, y := operands[T](dst, a, b)
	each(d, x, y, func(x, y T) T { return x & y })
}

func bitOr[T integer](dst, a, b []byte) {
	d, x, y := operands[T](dst, a, b)
	each(d, x, y, func(x, y T) T { return x | y })
}

func bitXor[T integer](dst, a, b []byte) {
	d, x, y := operands[T](dst, a, b)
	each(d, x, y, func(x, y T) T { return x ^ y })
}

func truth[T integer](holds bool) T {
	if holds {
		return 1
	}
	return 0
}

func logicalAnd[T integer](dst, a, b []byte) {
	d, x, y := operands[T](dst, a, b)
	each(d, x, y, func(x, y T) T { return truth[T](x != 0 && y != 0) })
}

func logicalOr[T integer](dst, a, b []byte) {
	d, x, y := operands[T](dst, a, b)
	each(d, x, y, func(x, y T) T { return truth[T](x != 0 || y != 0) })
}

func logicalXor[T integer](dst, a, b []byte) {
	d, x, y := operands[T](dst, a, b)
	each(d, x, y, func(x, y T) T { return truth[T]((x != 0) != (y != 0)) })
}

// The processor picks between two NaNs by their order, which the compiler is free to swap.
// So the float kernels never let it see two different ones.

func sumFloats[T float](dst, a, b []byte) {
	d, x, y := operands[T](dst, a, b)
	each(d, x, y, func(x, y T) T {
		if x != x {
			return x + x
		}
		return x + y
	})
}

func prodFloats[T float](dst, a, b []byte) {
	d, x, y := operands[T](dst, a, b)
	each(d, x, y, func(x, y T) T {
		if x != x {
			return x + x
		}
		return x * y
	})
}

func minFloats[T float](dst, a, b []byte) {
	d, x, y := operands[T](dst, a, b)
	each(d, x, y, func(x, y T) T {
		switch {
		case x != x:
			return x + x
		case y != y:
			return y + y
		}
		return min(x, y)
	})
}

func maxFloats[T float](dst, a, b []byte) {
	d, x, y := operands[T](dst, a, b)
	each(d, x, y, func(x, y T) T {
		switch {
		case x != x:
			return x + x
		case y != y:
			return y + y
		}
		return max(x, y)
	})
}

type pair[V, I integer | float] struct {
	value V
	index I
}

func minLoc[V, I integer | float](dst, a, b []byte) {
	d, x, y := operands[pair[V, I]](dst, a, b)
	each(d, x, y, func(x, y pair[V, I]) pair[V, I] { return located(x, y, x.value < y.value, y.value < x.value) })
}

func maxLoc[V, I integer | float](dst, a, b []byte) {
	d, x, y := operands[pair[V, I]](dst, a, b)
	each(d, x, y, func(x, y pair[V, I]) pair[V, I] { return located(x, y, x.value > y.value, y.value > x.value) })
}

func located[V, I integer | float](x, y pair[V, I], xBeats, yBeats bool) pair[V, I] {
	if leftWins(xBeats, yBeats, math.IsNaN(float64(x.value)), math.IsNaN(float64(y.value)), x.index <= y.index) {
		return x
	}
	return y
}

// leftWins ranks a NaN before every number, which keeps MinLoc and MaxLoc associative.
func leftWins(leftBeats, rightBeats, leftNaN, rightNaN, leftIndexFirst bool) bool {
	switch {
	case leftBeats || rightBeats:
		return leftBeats
	case leftNaN != rightNaN:
		return leftNaN
	}
	return leftIndexFirst
}
