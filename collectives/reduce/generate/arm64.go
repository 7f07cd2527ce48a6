package main

import (
	"fmt"
	"math/bits"
	"strings"
)

// Avo knows only x86, and Go's assembler knows few NEON instructions, so these are encoded here.

// neonOpcodes has the 128-bit "three same" forms, with their size and register fields zero.
var neonOpcodes = map[string]uint32{
	"add": 0x4e208400, "mul": 0x4e209c00,
	"smin": 0x4e206c00, "smax": 0x4e206400, "umin": 0x6e206c00, "umax": 0x6e206400,
	"cmgt": 0x4e203400, "cmhi": 0x6e203400,
	"and": 0x4e201c00, "orr": 0x4ea01c00, "eor": 0x6e201c00, "bit": 0x6ea01c00,
	"fadd": 0x4e20d400, "fmul": 0x6e20dc00, "fmin": 0x4ea0f400, "fmax": 0x4e20f400, "fcmeq": 0x4e20e400,
}

var neonMnemonics = map[string]string{
	"SumInt": "add", "ProdInt": "mul", "MinInt": "smin", "MaxInt": "smax", "MinUint": "umin", "MaxUint": "umax",
	"SumFloat": "fadd", "ProdFloat": "fmul", "MinFloat": "fmin", "MaxFloat": "fmax",
	"BitAndUint": "and", "BitOrUint": "orr", "BitXorUint": "eor",
}

// neon encodes v[d] = v[n] op v[m], on lanes of a width. Bitwise instructions take a width of 8.
func neon(mnemonic string, width, d, n, m int) string {
	size := bits.Len(uint(width)) - 4
	if mnemonic[0] == 'f' {
		size -= 2
	}
	word := neonOpcodes[mnemonic] | uint32(size<<22|m<<16|n<<5|d)
	return fmt.Sprintf("\tWORD $%#08x // %s v%d, v%d, v%d\n", word, mnemonic, d, n, m)
}

// neonStep encodes left = left op right. It may spoil right and mask.
func neonStep(k kernel, left, right, mask int) string {
	mnemonic := neonMnemonics[k.operator+k.lane]
	switch {
	case k.lane == "Float":
		// Arm would prefer a signalling NaN on the right, so right is zeroed wherever left is a NaN.
		return neon("fcmeq", k.bits, mask, left, left) + neon("and", 8, right, right, mask) +
			neon(mnemonic, k.bits, left, left, right)
	case strings.HasPrefix(k.operator, "Bit"):
		return neon(mnemonic, 8, left, left, right)
	case k.bits == 64 && k.operator != "Sum":
		greater := map[string]string{"Int": "cmgt", "Uint": "cmhi"}[k.lane]
		if k.operator == "Min" {
			return neon(greater, 64, mask, left, right) + neon("bit", 8, left, right, mask)
		}
		return neon(greater, 64, mask, right, left) + neon("bit", 8, left, right, mask)
	}
	return neon(mnemonic, k.bits, left, left, right)
}

// neonLoop takes a kernel's name and steps. Four registers are exactly reduce's vectorBytes.
// R5 is the offset, R6 the input in hand, R7 the next slice header and R8 how many are left.
const neonLoop = `
TEXT ·%s(SB), NOSPLIT, $0-96
	MOVD dst_base+0(FP), R0
	MOVD dst_len+8(FP), R1
	MOVD a_base+24(FP), R2
	MOVD b_base+48(FP), R3
	MOVD more_base+72(FP), R4
	MOVD more_len+80(FP), R9
	MOVD ZR, R5
block:
	CMP R1, R5
	BHS done
	VLD1.P 64(R2), [V0.B16, V1.B16, V2.B16, V3.B16]
	MOVD R3, R6
	MOVD R4, R7
	MOVD R9, R8
input:
	ADD R5, R6
	VLD1 (R6), [V4.B16, V5.B16, V6.B16, V7.B16]
%s	CBZ R8, store
	MOVD.P 24(R7), R6
	SUB $1, R8
	B input
store:
	VST1.P [V0.B16, V1.B16, V2.B16, V3.B16], 64(R0)
	ADD $64, R5
	B block
done:
	RET
`

func writeARM64() {
	assembly := "\n#include \"textflag.h\"\n"
	var written []kernel
	for _, k := range kernels() {
		if k.operator == "Prod" && k.lane == "Int" && k.bits == 64 {
			continue // NEON has no such multiplication
		}
		var steps string
		for i := range unroll {
			steps += neonStep(k, i, unroll+i, 2*unroll+i)
		}
		assembly += fmt.Sprintf(neonLoop, k.name("NEON"), steps)
		written = append(written, k)
	}
	write("arm64", assembly, declare("NEON", written))
}
