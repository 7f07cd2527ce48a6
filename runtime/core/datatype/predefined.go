package datatype

import (
	"fmt"
	"runtime"
	"strings"

	"github.com/gorun-mpi/gorun/collectives/reduce"
)

// Named returns the predefined type of that name, such as "MPI_INT", or nil if there is none.
// Sizes are those of 64-bit Linux and of gfortran's defaults.
func Named(name string) *Type { return predefined[name] }

// basics lists the basic types. Those on one row differ in name alone.
var basics = []struct {
	names          string
	size, external int
	scalar         scalar
	element        reduce.Type
}{
	{"PACKED", 1, 1, scalar{1, unsigned}, reduce.Opaque},
	{"CHAR", 1, 1, scalar{1, unsigned}, plainChar()},
	{"WCHAR", 4, 2, scalar{1, unsigned}, reduce.Opaque},
	{"C_BOOL CXX_BOOL", 1, 1, scalar{1, unsigned}, reduce.Bool},
	{"SIGNED_CHAR INT8_T INTEGER1 LOGICAL1 CHARACTER", 1, 1, scalar{1, signed}, reduce.Int8},
	{"BYTE UNSIGNED_CHAR UINT8_T", 1, 1, scalar{1, unsigned}, reduce.Uint8},
	{"SHORT INT16_T INTEGER2 LOGICAL2", 2, 2, scalar{1, signed}, reduce.Int16},
	{"UNSIGNED_SHORT UINT16_T", 2, 2, scalar{1, unsigned}, reduce.Uint16},
	{"INT INT32_T INTEGER INTEGER4 LOGICAL LOGICAL4", 4, 4, scalar{1, signed}, reduce.Int32},
	{"UNSIGNED UINT32_T", 4, 4, scalar{1, unsigned}, reduce.Uint32},
	{"LONG", 8, 4, scalar{1, signed}, reduce.Int64},
	{"UNSIGNED_LONG", 8, 4, scalar{1, unsigned}, reduce.Uint64},
	{"LONG_LONG INT64_T AINT COUNT OFFSET INTEGER8 LOGICAL8", 8, 8, scalar{1, signed}, reduce.Int64},
	{"UNSIGNED_LONG_LONG UINT64_T", 8, 8, scalar{1, unsigned}, reduce.Uint64},
	{"REAL2", 2, 2, scalar{1, unsigned}, reduce.Opaque},
	{"FLOAT REAL REAL4", 4, 4, scalar{1, unsigned}, reduce.Float32},
	{"DOUBLE DOUBLE_PRECISION REAL8", 8, 8, scalar{1, unsigned}, reduce.Float64},
	{"LONG_DOUBLE", 16, 16, scalar{1, longDouble}, reduce.LongDouble},
	{"REAL16 INTEGER16 LOGICAL16", 16, 16, scalar{1, unsigned}, reduce.Opaque},
	{"COMPLEX4", 4, 4, scalar{2, unsigned}, reduce.Opaque},
	{"C_FLOAT_COMPLEX CXX_FLOAT_COMPLEX COMPLEX COMPLEX8", 8, 8, scalar{2, unsigned}, reduce.Complex64},
	{"C_DOUBLE_COMPLEX CXX_DOUBLE_COMPLEX DOUBLE_COMPLEX COMPLEX16", 16, 16, scalar{2, unsigned}, reduce.Complex128},
	{"C_LONG_DOUBLE_COMPLEX CXX_LONG_DOUBLE_COMPLEX", 32, 32, scalar{2, longDouble}, reduce.LongDoubleComplex},
	{"COMPLEX32", 32, 32, scalar{2, unsigned}, reduce.Opaque},
}

// pairs lists the operands of MPI_MINLOC and MPI_MAXLOC, which are laid out as C structs.
var pairs = []struct {
	name, value, index string
	element            reduce.Type
}{
	{"SHORT_INT", "SHORT", "INT", reduce.Int16Int32},
	{"2INT", "INT", "INT", reduce.Int32Int32},
	{"LONG_INT", "LONG", "INT", reduce.Int64Int32},
	{"FLOAT_INT", "FLOAT", "INT", reduce.Float32Int32},
	{"DOUBLE_INT", "DOUBLE", "INT", reduce.Float64Int32},
	{"LONG_DOUBLE_INT", "LONG_DOUBLE", "INT", reduce.LongDoubleInt32},
	{"2INTEGER", "INTEGER", "INTEGER", reduce.Int32Int32},
	{"2REAL", "REAL", "REAL", reduce.Float32Float32},
	{"2DOUBLE_PRECISION", "DOUBLE_PRECISION", "DOUBLE_PRECISION", reduce.Float64Float64},
}

func plainChar() reduce.Type {
	if runtime.GOARCH == "arm64" {
		return reduce.Uint8
	}
	return reduce.Int8
}

var predefined = func() map[string]*Type {
	types := map[string]*Type{}
	define := func(name string, s shape, element reduce.Type) *Type {
		t := &Type{shape: s, Name: "MPI_" + name}
		t.recipe.combiner, t.basic, t.element = CombinerNamed, t, element
		t.Commit()
		types[t.Name] = t
		return t
	}
	for _, row := range basics {
		for name := range strings.FieldsSeq(row.names) {
			define(name, basicShape(row.size, row.external, row.scalar), row.element).width = row.size
		}
	}
	for _, row := range pairs {
		value, index := types["MPI_"+row.value], types["MPI_"+row.index]
		var b builder
		b.add(0, 1, 0, 1, value)
		b.add(max(value.Size(), index.Size()), 1, 0, 1, index)
		pair, _ := b.finish(recipe{})
		if t := define(row.name, pair.shape, row.element); t.Extent() != t.Size() {
			t.padded = &Type{shape: basicShape(t.Extent(), t.Extent(), scalar{1, unsigned})}
			t.padded.Commit()
		}
	}
	// These two have a second, older name, and that is the one that they report.
	types["MPI_LONG_LONG"].Name, types["MPI_C_FLOAT_COMPLEX"].Name = "MPI_LONG_LONG_INT", "MPI_C_COMPLEX"
	// MPI-1 set bounds with these two, and the older ABIs still have them.
	define("LB", shape{bounds: bounds{lower: edge{0, explicit}, upper: edge{0, fromData}}}, reduce.Opaque)
	define("UB", shape{bounds: bounds{lower: edge{0, fromData}, upper: edge{0, explicit}}}, reduce.Opaque)
	return types
}()

func basicShape(size, external int, s scalar) shape {
	return shape{
		bounds: bounds{lower: edge{0, fromData}, upper: edge{size, fromData}, end: size, alignment: size / s.parts},
		layout: piece{size: size}, elements: 1, external: external, scalar: s,
	}
}

// Reduction returns a predefined operator bound to t's elements, and the type by which to describe
// its operands. That is t, unless t is a pair with padding: kernels want those as they lie in memory.
func (t *Type) Reduction(operator reduce.Operator) (op *reduce.Op, operand *Type, err error) {
	switch {
	case t.Size() == 0:
		op, err = reduce.Predefined(reduce.BitOr, reduce.Uint8) // there is nothing to apply it to
		return op, t, err
	case t.basic == nil || t.basic.padded != nil && t.padded == nil:
		return nil, nil, fmt.Errorf("%v is not defined for a datatype that mixes elements", operator)
	case t.padded != nil:
		operand = t.padded
	default:
		operand = t
	}
	op, err = reduce.Predefined(operator, t.basic.element)
	return op, operand, err
}

// PairName returns the name of the predefined pair of a value and an index, or nothing.
func PairName(value, index *Type) string {
	for _, row := range pairs {
		if Named("MPI_"+row.value) == value && Named("MPI_"+row.index) == index {
			return "MPI_" + row.name
		}
	}
	return ""
}
