package reduce

import (
	"cmp"
	"math/bits"
	"runtime"
)

// Go has no long double, so its arithmetic is done in software, correctly rounded.

// A longDouble is the 16 bytes of one, low word first.
type longDouble [2]uint64

// A longFormat is a layout of long double, named by its bits of precision. Both have a sign and
// 15 bits of exponent.
type longFormat int

const (
	x87       longFormat = 64 // stores the leading bit, and ends in six bytes of padding
	binary128 longFormat = 113

	longInfinite = 1<<15 - 1 // the exponent field of infinities and NaNs
	longBias     = 1<<14 - 1
)

func hostLongFormat() longFormat {
	if runtime.GOARCH == "amd64" {
		return x87
	}
	return binary128
}

// longParts is a long double taken apart. A finite one is significand * 2^f.scale(exponent).
type longParts struct {
	negative    bool
	exponent    int       // biased, and 1 for subnormals
	significand [2]uint64 // with its leading bit
}

func (f longFormat) scale(exponent int) int { return exponent - longBias - int(f) + 1 }

func (f longFormat) split(x longDouble) longParts {
	top, significand := x[1]&0xffff, [2]uint64{x[0]}
	if f == binary128 {
		top, significand[1] = x[1]>>48, x[1]&(1<<48-1)
		if top&longInfinite != 0 {
			significand[1] |= 1 << 48
		}
	}
	return longParts{top>>15 != 0, max(int(top&longInfinite), 1), significand}
}

func (f longFormat) join(p longParts) longDouble {
	top := truth[uint64](p.negative) << 15
	if bitLength(p.significand[:]) == int(f) {
		top |= uint64(p.exponent)
	}
	if f == x87 {
		return longDouble{p.significand[0], top}
	}
	return longDouble{p.significand[0], top<<48 | p.significand[1]&(1<<48-1)}
}

func (p longParts) withBit(position int) longParts {
	p.significand[position/64] |= 1 << (position % 64)
	return p
}

func (p longParts) isZero() bool { return p.significand == [2]uint64{} }

func (f longFormat) infinity(negative bool) longParts {
	return longParts{negative: negative, exponent: longInfinite}.withBit(int(f) - 1)
}

func (f longFormat) isNaN(p longParts) bool {
	return p.exponent == longInfinite && p != f.infinity(p.negative)
}

func (f longFormat) quiet(p longParts) longDouble { return f.join(p.withBit(int(f) - 2)) }

// round returns the long double nearest to digits * 2^scale.
func (f longFormat) round(negative bool, digits []uint64, scale int) longDouble {
	exponent := max(bitLength(digits)+scale+longBias-1, 1)
	low, high := shiftRounded(digits, f.scale(exponent)-scale)
	p := longParts{negative, exponent, [2]uint64{low, high}}
	if bitLength(p.significand[:]) > int(f) {
		p = longParts{negative: negative, exponent: exponent + 1}.withBit(int(f) - 1)
	}
	if p.exponent >= longInfinite && !p.isZero() {
		p = f.infinity(negative)
	}
	return f.join(p)
}

// binary applies arithmetic to two operands, unless a NaN decides the result.
func (f longFormat) binary(x, y longDouble, arithmetic func(longFormat, longParts, longParts) longDouble) longDouble {
	p, q := f.split(x), f.split(y)
	switch {
	case f.isNaN(p):
		return f.quiet(p)
	case f.isNaN(q):
		return f.quiet(q)
	}
	return arithmetic(f, p, q)
}

func compareMagnitudes(p, q longParts) int {
	return cmp.Or(cmp.Compare(p.exponent, q.exponent),
		cmp.Compare(p.significand[1], q.significand[1]), cmp.Compare(p.significand[0], q.significand[0]))
}

// below orders numbers, with -0 below +0.
func (p longParts) below(q longParts) bool {
	switch {
	case p.negative != q.negative:
		return p.negative
	case p.negative:
		return compareMagnitudes(p, q) > 0
	}
	return compareMagnitudes(p, q) < 0
}

func (f longFormat) min(p, q longParts) longDouble {
	if q.below(p) {
		p = q
	}
	return f.join(p)
}

func (f longFormat) max(p, q longParts) longDouble {
	if p.below(q) {
		p = q
	}
	return f.join(p)
}

func (f longFormat) add(p, q longParts) longDouble {
	if compareMagnitudes(p, q) < 0 {
		p, q = q, p
	}
	if q.exponent == longInfinite && p.negative != q.negative {
		return f.quiet(f.infinity(false))
	}
	// A term this much smaller is under a quarter of the last place. A nearer one fits in four words.
	distance := p.exponent - q.exponent
	if p.exponent == longInfinite || distance > int(f)+2 {
		return f.join(p)
	}
	term := [4]uint64{q.significand[0], q.significand[1]}
	if p.negative != q.negative {
		negate(term[:])
	}
	var sum [4]uint64
	var carry uint64
	for i := range sum {
		sum[i], carry = bits.Add64(wordAt(p.significand[:], 64*i-distance), term[i], carry)
	}
	return f.round(p.negative && (q.negative || sum != [4]uint64{}), sum[:], f.scale(q.exponent))
}

func (f longFormat) mul(p, q longParts) longDouble {
	negative := p.negative != q.negative
	if p.exponent == longInfinite || q.exponent == longInfinite {
		if p.isZero() || q.isZero() {
			return f.quiet(f.infinity(false))
		}
		return f.join(f.infinity(negative))
	}
	var product [4]uint64
	for i, x := range p.significand {
		for j, y := range q.significand {
			high, low := bits.Mul64(x, y)
			var carry uint64
			for k := i + j; k < len(product); k, low, high = k+1, high, 0 {
				product[k], carry = bits.Add64(product[k], low, carry)
			}
		}
	}
	return f.round(negative, product[:], f.scale(p.exponent)+f.scale(q.exponent))
}

func (f longFormat) subtract(p, q longParts) longDouble {
	q.negative = !q.negative
	return f.add(p, q)
}

func (f longFormat) kernel(arithmetic func(longFormat, longParts, longParts) longDouble) Kernel {
	return func(dst, a, b []byte) {
		d, x, y := operands[longDouble](dst, a, b)
		each(d, x, y, func(x, y longDouble) longDouble { return f.binary(x, y, arithmetic) })
	}
}

func (f longFormat) prodComplex(dst, a, b []byte) {
	d, x, y := operands[[2]longDouble](dst, a, b)
	times := func(x, y longDouble) longDouble { return f.binary(x, y, longFormat.mul) }
	each(d, x, y, func(x, y [2]longDouble) [2]longDouble {
		return [2]longDouble{
			f.binary(times(x[0], y[0]), times(x[1], y[1]), longFormat.subtract),
			f.binary(times(x[0], y[1]), times(x[1], y[0]), longFormat.add),
		}
	})
}

type longPair struct {
	value longDouble
	index int32
	_     [12]byte
}

func (f longFormat) locate(beats func(p, q longParts) bool) Kernel {
	return func(dst, a, b []byte) {
		d, x, y := operands[longPair](dst, a, b)
		each(d, x, y, func(x, y longPair) longPair {
			p, q := f.split(x.value), f.split(y.value)
			ordered := !f.isNaN(p) && !f.isNaN(q) && (!p.isZero() || !q.isZero())
			if leftWins(ordered && beats(p, q), ordered && beats(q, p), f.isNaN(p), f.isNaN(q), x.index <= y.index) {
				return x
			}
			return y
		})
	}
}

func defineLongDouble(f longFormat) {
	define(Sum, LongDouble, f.kernel(longFormat.add))
	define(Prod, LongDouble, f.kernel(longFormat.mul))
	define(Min, LongDouble, f.kernel(longFormat.min))
	define(Max, LongDouble, f.kernel(longFormat.max))
	define(Sum, LongDoubleComplex, f.kernel(longFormat.add))
	define(Prod, LongDoubleComplex, f.prodComplex)
	define(MinLoc, LongDoubleInt32, f.locate(longParts.below))
	define(MaxLoc, LongDoubleInt32, f.locate(func(p, q longParts) bool { return q.below(p) }))
}
