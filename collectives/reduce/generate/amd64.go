package main

import (
	"fmt"
	"strings"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/pass"
	"github.com/mmcloughlin/avo/printer"
	"github.com/mmcloughlin/avo/reg"
)

var program = build.NewContext()

// An x86 is AVX2 or AVX-512 (F, BW and DQ).
type x86 struct {
	name     string
	bytes    int
	register func() reg.VecVirtual
}

// A step emits left = left op right. In Go's syntax the left operand is written second.
type step func(left reg.VecVirtual, right operand.Mem)

type instruction = func(...operand.Op)

func writeAMD64() {
	var declarations string
	for _, set := range []x86{{"AVX2", 32, program.YMM}, {"AVX512", 64, program.ZMM}} {
		var written []kernel
		for _, k := range kernels() {
			if combine := set.step(k); combine != nil {
				set.emit(k, combine)
				written = append(written, k)
			}
		}
		declarations += declare(set.name, written)
	}
	file, err := program.Result()
	check(err)
	check(pass.Compile.Execute(file))
	assembly, err := printer.NewGoAsm(printer.Config{}).Print(file)
	check(err)
	_, body, _ := strings.Cut(string(assembly), "\n") // avo's own header gives way to ours
	write("amd64", body, declarations)
}

func (set x86) wide() bool { return set.bytes == 64 }

// step returns nil where the set has no instruction that would beat plain Go.
func (set x86) step(k kernel) step {
	if k.lane == "Float" {
		return set.floatStep(k)
	}
	if !set.wide() && k.bits == 64 && (k.operator == "Prod" || k.operator == "Min" || k.operator == "Max") {
		return nil
	}
	return simple(integerInstructions[fmt.Sprint(k.operator, k.lane, k.bits)])
}

func simple(emit instruction) step {
	if emit == nil {
		return nil
	}
	return func(left reg.VecVirtual, right operand.Mem) { emit(right, left, left) }
}

var integerInstructions = map[string]instruction{
	"SumInt8": program.VPADDB, "SumInt16": program.VPADDW, "SumInt32": program.VPADDD, "SumInt64": program.VPADDQ,
	"ProdInt16": program.VPMULLW, "ProdInt32": program.VPMULLD, "ProdInt64": program.VPMULLQ,
	"MinInt8": program.VPMINSB, "MinInt16": program.VPMINSW, "MinInt32": program.VPMINSD, "MinInt64": program.VPMINSQ,
	"MaxInt8": program.VPMAXSB, "MaxInt16": program.VPMAXSW, "MaxInt32": program.VPMAXSD, "MaxInt64": program.VPMAXSQ,
	"MinUint8": program.VPMINUB, "MinUint16": program.VPMINUW, "MinUint32": program.VPMINUD, "MinUint64": program.VPMINUQ,
	"MaxUint8": program.VPMAXUB, "MaxUint16": program.VPMAXUW, "MaxUint32": program.VPMAXUD, "MaxUint64": program.VPMAXUQ,
	"BitAndUint64": program.VANDPD, "BitOrUint64": program.VORPD, "BitXorUint64": program.VXORPD,
}

func (set x86) floatStep(k kernel) step {
	add, multiply, least, greatest, compare, blend := program.VADDPD, program.VMULPD, program.VMINPD, program.VMAXPD, program.VCMPPD, program.VBLENDVPD
	if k.bits == 32 {
		add, multiply, least, greatest, compare, blend = program.VADDPS, program.VMULPS, program.VMINPS, program.VMAXPS, program.VCMPPS, program.VBLENDVPS
	}
	extreme, mergeSigns := least, program.VORPD
	switch k.operator {
	case "Sum":
		return simple(add)
	case "Prod":
		return simple(multiply)
	case "Max":
		extreme, mergeSigns = greatest, program.VANDPD
	}
	// Given two zeros or a NaN, the instruction just returns its right operand. Running it both
	// ways settles the sign of zero, and an addition picks and quiets the NaN.
	const unordered = operand.U8(3)
	return func(left reg.VecVirtual, source operand.Mem) {
		right, result, swapped := set.register(), set.register(), set.register()
		program.VMOVUPD(source, right)
		extreme(right, left, result)
		extreme(left, right, swapped)
		mergeSigns(swapped, result, result)
		if set.wide() {
			isNaN := program.K()
			compare(unordered, right, left, isNaN)
			add(right, left, isNaN, result)
			program.VMOVAPD(result, left)
			return
		}
		isNaN := set.register()
		compare(unordered, right, left, isNaN)
		add(right, left, left)
		blend(isNaN, left, result, left)
	}
}

func (set x86) emit(k kernel, combine step) {
	program.Function(k.name(set.name))
	program.Attributes(attr.NOSPLIT)
	program.SignatureExpr("func" + signature)
	base := func(name string) reg.Register { return program.Load(program.Param(name).Base(), program.GP64()) }
	dst, a, b, more := base("dst"), base("a"), base("b"), base("more")
	remaining := program.Load(program.Param("dst").Len(), program.GP64())
	moreCount := program.Load(program.Param("more").Len(), program.GP64())
	offset := program.GP64()
	program.XORQ(offset, offset)

	loop := func(name string, registers int) {
		const sliceHeaderBytes = 24
		at := func(base reg.Register, i int) operand.Mem {
			return operand.Mem{Base: base, Index: offset, Scale: 1, Disp: i * set.bytes}
		}
		stride := operand.U32(registers * set.bytes)
		results := make([]reg.VecVirtual, registers)
		source, next, count := program.GP64(), program.GP64(), program.GP64()

		program.Label(name)
		program.CMPQ(remaining, stride)
		program.JB(operand.LabelRef(name + "_done"))
		for i := range results {
			results[i] = set.register()
			program.VMOVUPD(at(a, i), results[i])
		}
		program.MOVQ(b, source)
		program.MOVQ(more, next)
		program.MOVQ(moreCount, count)

		program.Label(name + "_input")
		for i, result := range results {
			combine(result, at(source, i))
		}
		program.DECQ(count)
		program.JS(operand.LabelRef(name + "_store"))
		program.MOVQ(operand.Mem{Base: next}, source)
		program.ADDQ(operand.U8(sliceHeaderBytes), next)
		program.JMP(operand.LabelRef(name + "_input"))

		program.Label(name + "_store")
		for i, result := range results {
			program.VMOVUPD(result, at(dst, i))
		}
		program.ADDQ(stride, offset)
		program.SUBQ(stride, remaining)
		program.JMP(operand.LabelRef(name))
		program.Label(name + "_done")
	}
	loop("block", unroll)
	loop("single", 1)
	program.VZEROUPPER()
	program.RET()
}
