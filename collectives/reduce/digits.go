package reduce

import "math/bits"

// These functions treat a slice of words, low word first, as one unsigned integer.

func negate(digits []uint64) {
	var borrow uint64
	for i, digit := range digits {
		digits[i], borrow = bits.Sub64(0, digit, borrow)
	}
}

func bitLength(digits []uint64) int {
	for i := len(digits) - 1; i >= 0; i-- {
		if digits[i] != 0 {
			return 64*i + bits.Len64(digits[i])
		}
	}
	return 0
}

// wordAt returns the 64 bits that start at a position, which may lie outside digits.
func wordAt(digits []uint64, position int) (word uint64) {
	i, shift := position>>6, uint(position&63)
	if 0 <= i && i < len(digits) {
		word = digits[i] >> shift
	}
	if 0 <= i+1 && i+1 < len(digits) {
		word |= digits[i+1] << (64 - shift)
	}
	return word
}

func anyBitBelow(digits []uint64, position int) bool {
	for i, digit := range digits {
		if digit != 0 {
			return 64*i+bits.TrailingZeros64(digit) < position
		}
	}
	return false
}

// shiftRounded returns the low two words of digits / 2^shift, rounded to nearest with ties to even.
func shiftRounded(digits []uint64, shift int) (low, high uint64) {
	low, high = wordAt(digits, shift), wordAt(digits, shift+64)
	if wordAt(digits, shift-1)&1 != 0 && (low&1 != 0 || anyBitBelow(digits, shift-1)) {
		low, carry := bits.Add64(low, 1, 0)
		return low, high + carry
	}
	return low, high
}
