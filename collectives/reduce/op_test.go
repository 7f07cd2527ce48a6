package reduce

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"unsafe"
)

func bytesOf[T any](values ...T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(values[0])))
}

func mustOp(t testing.TB, operator Operator, element Type) *Op {
	t.Helper()
	op, err := Predefined(operator, element)
	if err != nil {
		t.Fatal(err)
	}
	return op
}

func eachOp(visit func(*Op)) {
	for operator := range operators {
		for element := range types {
			if op, err := Predefined(operator, element); err == nil {
				visit(op)
			}
		}
	}
}

// awkward returns unaligned random bytes, rich in the floats that instructions disagree about.
func awkward(random *rand.Rand, element Type, count int) []byte {
	data := make([]byte, 1+count*element.Size())[1:]
	for i := range data {
		data[i] = byte(random.Uint32())
	}
	switch element {
	case Float32, Complex64:
		sprinkle(random, elements[uint32](data), 0, 1<<31, 1, 0x7f800000, 0xff800000, 0x7fc00001, 0xffc00002, 0x7f800003, 0x3f800000)
	case Float64, Complex128:
		sprinkle(random, elements[uint64](data), 0, 1<<63, 1, 0x7ff<<52, 0xfff<<52, 0x7ff8<<48|1, 0xfff8<<48|2, 0x7ff<<52|3, 0x3ff<<52)
	}
	return data
}

func sprinkle[T any](random *rand.Rand, into []T, special ...T) {
	for i := range into {
		if random.IntN(2) == 0 {
			into[i] = special[random.IntN(len(special))]
		}
	}
}

func serialFold(op *Op, inputs [][]byte) []byte {
	want := slices.Clone(inputs[0])
	for _, input := range inputs[1:] {
		op.plain(want, want, input)
	}
	return want
}

func TestVectorKernelsMatchPlainOnes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, set := range instructionSets() {
		for _, entry := range set.entries {
			op := *mustOp(t, entry.operator, entry.element)
			op.vector = entry.kernel
			for _, length := range []int{0, 48, 64, 80, 192, 256, 320, 4096 + 208} {
				for count := 1; count <= 5; count++ {
					inputs := make([][]byte, count)
					for i := range inputs {
						inputs[i] = awkward(random, entry.element, length/op.size)
					}
					want := serialFold(&op, inputs)
					guarded := bytes.Repeat([]byte{0xa5}, length+vectorBytes)
					op.Fold(guarded[:length], inputs)
					aliased := inputs[random.IntN(count)]
					op.Fold(aliased, inputs)
					if !bytes.Equal(aliased, want) || !bytes.Equal(guarded, append(want, bytes.Repeat([]byte{0xa5}, vectorBytes)...)) {
						t.Fatalf("%s: %v differs on %d inputs of %d bytes", set.name, &op, count, length)
					}
				}
			}
		}
		t.Logf("%s: checked %d ops", set.name, len(set.entries))
	}
}

func expect[T any](t *testing.T, operator Operator, element Type, a, b, want T) {
	t.Helper()
	got := make([]T, 1)
	op := mustOp(t, operator, element)
	op.Apply(bytesOf(got...), bytesOf(a), bytesOf(b))
	if op.Size() != len(bytesOf(a)) || !bytes.Equal(bytesOf(got...), bytesOf(want)) {
		t.Errorf("%v of %v and %v is %v, want %v", op, a, b, got[0], want)
	}
}

func TestResults(t *testing.T) {
	expect[int8](t, Sum, Int8, 127, 1, -128)
	expect[int64](t, Prod, Int64, -3, 1<<40, -3<<40)
	expect[int16](t, Min, Int16, -1, 1, -1)
	expect[uint16](t, Min, Uint16, 65535, 1, 1)
	expect[uint64](t, Max, Uint64, 1<<63, 1, 1<<63)
	expect[uint8](t, BitAnd, Uint8, 12, 10, 8)
	expect[int32](t, BitOr, Int32, 12, 10, 14)
	expect[uint32](t, BitXor, Uint32, 12, 10, 6)
	expect[int32](t, LogicalAnd, Int32, 4, 256, 1)
	expect[int32](t, LogicalOr, Int32, 0, 256, 1)
	expect[int32](t, LogicalXor, Int32, 4, 256, 0)
	expect(t, LogicalAnd, Bool, true, false, false)
	expect[complex64](t, Sum, Complex64, 1+2i, 3+5i, 4+7i)
	expect(t, Prod, Complex128, 1+2i, 3+5i, -7+11i)
	expect[float32](t, Prod, Float32, 1.5, -2, -3)

	minusZero := math.Copysign(0, -1)
	expect(t, Min, Float64, 0, minusZero, minusZero)
	expect(t, Max, Float64, minusZero, 0, 0)
	missing, other := math.Float64frombits(0x7ff8<<48|1954), math.Float64frombits(0x7ff<<52|7)
	for _, operator := range []Operator{Sum, Prod, Min, Max} {
		expect(t, operator, Float64, 1, missing, missing)
		expect(t, operator, Float64, missing, other, missing)
	}

	type located = pair[float32, int32]
	nan := float32(math.NaN())
	expect(t, MinLoc, Float32Int32, located{2, 0}, located{1, 5}, located{1, 5})
	expect(t, MaxLoc, Float32Int32, located{2, 7}, located{1, 5}, located{2, 7})
	expect(t, MaxLoc, Float32Int32, located{2, 7}, located{2, 5}, located{2, 5})
	expect(t, MinLoc, Float32Int32, located{2, 1}, located{nan, 5}, located{nan, 5})
}

func TestPairsHaveTheLayoutOfC(t *testing.T) {
	for element, size := range map[Type]uintptr{
		Int16Int32: unsafe.Sizeof(pair[int16, int32]{}), Int64Int32: unsafe.Sizeof(pair[int64, int32]{}),
		Float64Int32: unsafe.Sizeof(pair[float64, int32]{}), LongDoubleInt32: unsafe.Sizeof(longPair{}),
	} {
		if element.Size() != int(size) {
			t.Errorf("%v has size %d, and its struct %d", element, element.Size(), size)
		}
	}
}

func TestFoldKeepsOrderWhicheverInputIsOverwritten(t *testing.T) {
	const width = 3 // does not divide a block
	op := New(width, false, func(dst, a, b []byte) {
		if len(dst)%width != 0 {
			t.Errorf("the kernel was given %d bytes", len(dst))
		}
		for i := range dst {
			dst[i] = 3*a[i] + b[i]
		}
	})
	random := rand.New(rand.NewPCG(3, 4))
	for overwritten := range 4 {
		inputs := make([][]byte, 4)
		for i := range inputs {
			inputs[i] = awkward(random, Uint8, width*foldBytes)
		}
		want := serialFold(op, inputs)
		if op.Fold(inputs[overwritten], inputs); !bytes.Equal(inputs[overwritten], want) {
			t.Errorf("wrong result into input %d", overwritten)
		}
	}
}

func TestPredefinedOpsDoNotAllocate(t *testing.T) {
	data := make([]byte, 32*7)
	eachOp(func(op *Op) {
		if n := testing.AllocsPerRun(3, func() { op.Apply(data, data, data) }); n != 0 {
			t.Errorf("%v allocates %v times", op, n)
		}
	})
}

func TestIDs(t *testing.T) {
	names := map[ID]string{0: ID(0).String(), idOf(User, Opaque): "a user's operation"}
	eachOp(func(op *Op) {
		if previous, taken := names[op.ID()]; taken || op.ID()>>IDBits != 0 {
			t.Errorf("%v has ID %d, which is too wide or is that of %q", op, op.ID(), previous)
		}
		names[op.ID()] = op.String()
	})
	type kelvin float64
	if got := mustOp(t, Sum, TypeFor[kelvin]()).String(); got != "Sum of float64" {
		t.Errorf("the name is %q", got)
	}
	if _, err := Predefined(BitAnd, Float32); fmt.Sprint(err) != "BitAnd is not defined for float32" {
		t.Errorf("the error is %v", err)
	}
	if _, err := Predefined(Sum, TypeFor[struct{ x int }]()); err == nil {
		t.Error("structs can be summed")
	}
}

func BenchmarkFold(b *testing.B) {
	for _, operator := range []Operator{Sum, Max, ExactSum} {
		for _, count := range []int{2, 8} {
			for _, length := range []int{8, 4 << 10, 256 << 10} {
				b.Run(fmt.Sprintf("%v/inputs=%d/bytes=%d", operator, count, length), func(b *testing.B) {
					op, dst, inputs := mustOp(b, operator, Float64), make([]byte, length), make([][]byte, count)
					for i := range inputs {
						inputs[i] = bytesOf(slices.Repeat([]float64{0.1 * float64(i)}, length/8)...)
					}
					b.SetBytes(int64(count * length))
					for b.Loop() {
						op.Fold(dst, inputs)
					}
				})
			}
		}
	}
}
