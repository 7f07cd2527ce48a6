package reduce

import (
	"encoding/binary"
	"math/bits"
)

// Exact sums floats without error. Widen turns each float into an accumulator, Merge adds
// accumulators in any order, and Round gives the float nearest to the true sum, ties to even.
// An accumulator is 35 times as long as a float64, so callers take long buffers a piece at a time.
//
// Infinities and signed zeros behave as in IEEE addition, and only the final sum can overflow.
// Every NaN comes out as the same quiet one.
type Exact struct {
	size     int // of a float, in bytes
	fraction int // its stored bits of significand
	infinite int // its exponent field when that is all ones
	words    int // in an accumulator
	merge    Op
}

// An accumulator is a word of flags and then a two's-complement integer, low word first, that
// counts the type's least subnormal. It has at least 40 bits to spare for carries.
type accumulator []uint64

const (
	sawNaN = 1 << iota
	sawPlusInf
	sawMinusInf
	sawPlus // a sum of zero is -0 only if every term was

	float32Words = 1 + 5
	float64Words = 1 + 34
)

func newExact(element Type) *Exact {
	e := &Exact{size: 8, fraction: 52, infinite: 1<<11 - 1, words: float64Words}
	if element == Float32 {
		e = &Exact{size: 4, fraction: 23, infinite: 1<<8 - 1, words: float32Words}
	}
	e.merge = Op{id: idOf(ExactSum, element), size: 8 * e.words, commutes: true, plain: e.add}
	return e
}

// Merge is the ordinary Op that adds accumulators. Its Size is that of one accumulator.
func (e *Exact) Merge() *Op { return &e.merge }

// Widen writes to wide one accumulator for each float of src.
func (e *Exact) Widen(wide, src []byte) {
	count := len(src) / e.size
	sums := elements[uint64](wide)[:count*e.words]
	clear(sums)
	for i := range count {
		e.include(sums[i*e.words:][:e.words], e.load(src, i))
	}
}

// Round fills dst with floats, one from each accumulator of wide.
func (e *Exact) Round(dst, wide []byte) {
	var scratch [float64Words]uint64
	sums := elements[uint64](wide)
	for i := range len(dst) / e.size {
		copy(scratch[:e.words], sums[i*e.words:][:e.words])
		e.store(dst, i, e.nearest(scratch[:e.words]))
	}
}

func (e *Exact) fold(dst []byte, inputs [][]byte) {
	for i := range len(dst) / e.size {
		var sum [float64Words]uint64
		for _, input := range inputs {
			e.include(sum[:e.words], e.load(input, i))
		}
		e.store(dst, i, e.nearest(sum[:e.words]))
	}
}

func (e *Exact) add(dst, a, b []byte) {
	d, x, y := operands[uint64](dst, a, b)
	for at := 0; at < len(d); at += e.words {
		d[at] = x[at] | y[at]
		var carry uint64
		for i := at + 1; i < at+e.words; i++ {
			d[i], carry = bits.Add64(x[i], y[i], carry)
		}
	}
}

func (e *Exact) load(floats []byte, i int) uint64 {
	if e.size == 4 {
		return uint64(binary.NativeEndian.Uint32(floats[4*i:]))
	}
	return binary.NativeEndian.Uint64(floats[8*i:])
}

func (e *Exact) store(floats []byte, i int, encoded uint64) {
	if e.size == 4 {
		binary.NativeEndian.PutUint32(floats[4*i:], uint32(encoded))
		return
	}
	binary.NativeEndian.PutUint64(floats[8*i:], encoded)
}

func (e *Exact) signBit() uint64 { return 1 << (8*e.size - 1) }

// include adds one encoded float to sum.
func (e *Exact) include(sum accumulator, encoded uint64) {
	negative := encoded&e.signBit() != 0
	exponent := int(encoded>>e.fraction) & e.infinite
	significand := encoded & (1<<e.fraction - 1)
	switch {
	case exponent == e.infinite && significand != 0:
		sum[0] |= sawNaN
		return
	case exponent == e.infinite && negative:
		sum[0] |= sawMinusInf
		return
	case exponent == e.infinite:
		sum[0] |= sawPlusInf
		return
	case exponent > 0:
		significand |= 1 << e.fraction
		exponent--
	}
	shift := uint(exponent % 64)
	low, high := significand<<shift, significand>>(64-shift)
	digits := sum[1+exponent/64:]
	var carry uint64
	if negative {
		for i := 0; i < len(digits) && low|high|carry != 0; i, low, high = i+1, high, 0 {
			digits[i], carry = bits.Sub64(digits[i], low, carry)
		}
		return
	}
	sum[0] |= sawPlus
	for i := 0; i < len(digits) && low|high|carry != 0; i, low, high = i+1, high, 0 {
		digits[i], carry = bits.Add64(digits[i], low, carry)
	}
}

// nearest encodes the float that is nearest to sum, which it spoils.
func (e *Exact) nearest(sum accumulator) uint64 {
	flags, digits := sum[0], sum[1:]
	infinity := uint64(e.infinite) << e.fraction
	switch {
	case flags&sawNaN != 0, flags&sawPlusInf != 0 && flags&sawMinusInf != 0:
		return infinity | 1<<(e.fraction-1)
	case flags&sawPlusInf != 0:
		return infinity
	case flags&sawMinusInf != 0:
		return infinity | e.signBit()
	}
	var sign uint64
	if int64(digits[len(digits)-1]) < 0 || flags&sawPlus == 0 {
		sign = e.signBit()
		negate(digits)
	}
	// Adding the significand's leading bit to the exponent field makes subnormals, and a rounding
	// that carries into the next power of two, come out right with no case of their own.
	dropped := max(bitLength(digits)-e.fraction-1, 0)
	significand, _ := shiftRounded(digits, dropped)
	return sign | min(uint64(dropped)<<e.fraction+significand, infinity)
}
