package datatype

import (
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"reflect"
	"runtime"
	"testing"
	"unsafe"

	"github.com/gorun-mpi/gorun/collectives/reduce"
)

var double, integer = Named("MPI_DOUBLE"), Named("MPI_INT")

func committed(t *Type, err error) *Type {
	must(t, err).Commit()
	return t
}

func TestAdjacentDataBecomesPlainBytes(t *testing.T) {
	var memory [64]float64
	for name, typ := range map[string]*Type{
		"vector":   committed(Vector(4, 2, 2, double)),
		"struct":   committed(Struct([]int{1, 2}, []int{8, 16}, []*Type{double, integer})),
		"subarray": committed(Subarray([]int{4, 4}, []int{2, 4}, []int{1, 0}, RowMajor, double)),
	} {
		if buffer, err := typ.Buffer(unsafe.Pointer(&memory), 1); err != nil || len(buffer.Bytes) != typ.Size() {
			t.Errorf("%s: got %+v, %v", name, buffer, err)
		}
	}
}

func TestHugeTypesAreCheapToMakeAndToSeekIn(t *testing.T) {
	memory := [3]int32{1, 2, 3}
	typ := committed(Hvector(1<<50, 1, 0, must(Vector(2, 1, 2, integer))))
	buffer, _ := typ.Buffer(unsafe.Pointer(&memory), 1)
	var last [4]byte
	if err := buffer.Packer().Pack(last[:], typ.Size()-4); err != nil || last[0] != 3 {
		t.Errorf("got %v, %v", last, err)
	}
}

func TestRepeatedCallsAllocateNothing(t *testing.T) {
	var a, b [64]float64
	typ, packed := committed(Vector(4, 1, 4, double)), make([]byte, 64)
	if n := testing.AllocsPerRun(10, func() {
		_, _ = typ.Pack(packed, unsafe.Pointer(&a), 2)
		_, _ = typ.Unpack(packed, unsafe.Pointer(&b), 2)
	}); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

func TestAnEmptyBlockMayLieAnywhere(t *testing.T) {
	if typ := must(Hindexed([]int{0, 2}, []int{math.MaxInt, 8}, integer)); typ.LowerBound() != 8 || typ.Extent() != 8 {
		t.Errorf("the bounds are %d+%d", typ.LowerBound(), typ.Extent())
	}
}

func TestBadInputIsRefused(t *testing.T) {
	var memory [8]float64
	origin := unsafe.Pointer(&memory)
	for i, c := range []struct{ got, want error }{
		{second(Contiguous(-1, double)), ErrCount},
		{second(Vector(1, -1, 1, double)), ErrArgument},
		{second(Vector(1<<40, 1<<40, 1, double)), ErrCount},
		{second(Hindexed([]int{1}, []int{1 << 62}, double)), ErrCount},
		{second(Subarray([]int{4}, []int{3}, []int{2}, RowMajor, double)), ErrArgument},
		{second(Darray(4, 0, []int{9}, []int{Block}, []int{2}, []int{4}, RowMajor, double)), ErrArgument},
		{second(Darray(4, 0, []int{9}, []int{Cyclic}, []int{2}, []int{2}, RowMajor, double)), ErrArgument},
		{second(must(Contiguous(2, double)).Buffer(origin, 1)), ErrUncommitted},
		{second(double.Buffer(nil, 1)), ErrNilBuffer},
		{second(double.Buffer(origin, -1)), ErrCount},
		{second(double.Pack(make([]byte, 15), origin, 2)), ErrRoom},
		{second(double.UnpackExternal(make([]byte, 15), origin, 2)), ErrRoom},
	} {
		if !errors.Is(c.got, c.want) {
			t.Errorf("case %d: got %v, want %v", i, c.got, c.want)
		}
	}
}

func second[T any](_ T, err error) error { return err }

func TestContentsFollowTheConstructorsForm(t *testing.T) {
	typ := must(Hvector(2, 3, 40, double))
	want := Contents{Combiner: CombinerHvector, Integers: []int{2, 3}, Addresses: []int{40}, Types: []*Type{double}}
	if got := typ.Contents(); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
	typ.MarkLarge()
	want.Integers, want.Addresses, want.LargeCounts = nil, nil, []int{2, 3, 40}
	if got := typ.Contents(); !reflect.DeepEqual(got, want) {
		t.Errorf("large: got %+v", got)
	}
}

func TestExternal32(t *testing.T) {
	minusOneAndAHalf := "00000000000000c0ffbf000000000000"
	if runtime.GOARCH != "amd64" {
		minusOneAndAHalf = "0000000000000000000000000080ffbf"
	}
	for _, c := range []struct{ name, native, external string }{
		{"MPI_LONG", "feffffffffffffff", "fffffffe"},
		{"MPI_UNSIGNED_LONG", "feffffff00000000", "fffffffe"},
		{"MPI_C_FLOAT_COMPLEX", "0000803f00000040", "3f80000040000000"},
		{"MPI_SHORT_INT", "0100000002000000", "000100000002"},
		{"MPI_LONG_DOUBLE", minusOneAndAHalf, "bfff8000000000000000000000000000"},
	} {
		native, _ := hex.DecodeString(c.native)
		external, back := make([]byte, 16), make([]byte, len(native))
		n, err := Named(c.name).PackExternal(external, unsafe.Pointer(&native[0]), 1)
		if got := hex.EncodeToString(external[:n]); err != nil || got != c.external {
			t.Errorf("%s: packed to %s, %v", c.name, got, err)
		}
		if _, err := Named(c.name).UnpackExternal(external, unsafe.Pointer(&back[0]), 1); err != nil || !bytes.Equal(back, native) {
			t.Errorf("%s: unpacked to %x, %v", c.name, back, err)
		}
	}
}

func TestReductionOperandsSuitTheirKernels(t *testing.T) {
	for name, typ := range predefined {
		for _, operator := range []reduce.Operator{reduce.Sum, reduce.MaxLoc} {
			if op, operand, err := typ.Reduction(operator); err == nil && typ.Size() > 0 && op.Size() != operand.Size() {
				t.Errorf("%s: %v takes %d bytes, not %d", name, op, op.Size(), operand.Size())
			}
		}
	}
	if op, _, err := must(Vector(2, 1, 2, double)).Reduction(reduce.Sum); err != nil || op.Size() != 8 {
		t.Errorf("a vector of doubles: got %v, %v", op, err)
	}
	if _, _, err := must(Struct([]int{1, 1}, []int{0, 8}, []*Type{double, integer})).Reduction(reduce.Sum); err == nil {
		t.Error("a mixed struct can be summed")
	}
}

func BenchmarkPackAndUnpack(b *testing.B) {
	const n = 8192
	places := make([]int, n)
	for i := range places {
		places[i] = 4*i + i%3
	}
	particle := must(Struct([]int{1, 2}, []int{0, 8}, []*Type{integer, double}))
	for name, typ := range map[string]*Type{
		"vector":  committed(Vector(n, 1, 4, double)),
		"indexed": committed(IndexedBlock(1, places, double)),
		"structs": committed(Contiguous(n, particle)),
	} {
		b.Run(fmt.Sprint(name, n), func(b *testing.B) {
			memory, packed := make([]byte, typ.Extent()), make([]byte, typ.Size())
			b.SetBytes(2 * int64(typ.Size()))
			for b.Loop() {
				_, _ = typ.Pack(packed, unsafe.Pointer(&memory[0]), 1)
				_, _ = typ.Unpack(packed, unsafe.Pointer(&memory[0]), 1)
			}
		})
	}
}
