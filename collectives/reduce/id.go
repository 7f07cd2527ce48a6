package reduce

import (
	"fmt"
	"reflect"
	"strconv"
)

// An Operator names what a reduction does to two elements.
type Operator uint8

// The operators. Zero is none, so that the zero ID can stand for a collective that reduces nothing.
const (
	Sum Operator = iota + 1
	Prod
	Min
	Max
	BitAnd
	BitOr
	BitXor
	LogicalAnd
	LogicalOr
	LogicalXor
	MinLoc // the least value and its index; of equal values, the least index
	MaxLoc
	ExactSum // the true sum of floats, rounded once
	User
	operators
)

var operatorNames = [operators]string{
	"no operator", "Sum", "Prod", "Min", "Max", "BitAnd", "BitOr", "BitXor",
	"LogicalAnd", "LogicalOr", "LogicalXor", "MinLoc", "MaxLoc", "ExactSum", "a user's operation",
}

func (o Operator) String() string {
	if o >= operators {
		return fmt.Sprintf("operator %d", uint8(o))
	}
	return operatorNames[o]
}

// A Type is the kind and width of an element.
type Type uint8

// The types. The pairs are for MinLoc and MaxLoc. Each lies in memory as the C struct of a value
// and an index does, padding included.
const (
	Opaque Type = iota // known only to a user's operation
	Int8
	Int16
	Int32
	Int64
	Uint8
	Uint16
	Uint32
	Uint64
	Float32
	Float64
	Complex64
	Complex128
	Bool
	LongDouble // C's, on Linux: the x87 format on amd64, and IEEE binary128 on arm64
	LongDoubleComplex
	Int16Int32      // MPI_SHORT_INT
	Int32Int32      // MPI_2INT, MPI_2INTEGER
	Int64Int32      // MPI_LONG_INT
	Float32Int32    // MPI_FLOAT_INT
	Float64Int32    // MPI_DOUBLE_INT
	LongDoubleInt32 // MPI_LONG_DOUBLE_INT
	Float32Float32  // MPI_2REAL
	Float64Float64  // MPI_2DOUBLE_PRECISION
	types
)

var typeFacts = [types]struct {
	name string
	size int
}{
	Opaque: {"opaque elements", 0}, Bool: {"bool", 1},
	Int8: {"int8", 1}, Int16: {"int16", 2}, Int32: {"int32", 4}, Int64: {"int64", 8},
	Uint8: {"uint8", 1}, Uint16: {"uint16", 2}, Uint32: {"uint32", 4}, Uint64: {"uint64", 8},
	Float32: {"float32", 4}, Float64: {"float64", 8},
	Complex64: {"complex64", 8}, Complex128: {"complex128", 16},
	LongDouble: {"long double", 16}, LongDoubleComplex: {"long double complex", 32},
	Int16Int32: {"(int16, int32)", 8}, Int32Int32: {"(int32, int32)", 8}, Int64Int32: {"(int64, int32)", 16},
	Float32Int32: {"(float32, int32)", 8}, Float64Int32: {"(float64, int32)", 16},
	LongDoubleInt32: {"(long double, int32)", 32},
	Float32Float32:  {"(float32, float32)", 8}, Float64Float64: {"(float64, float64)", 16},
}

// Size is the length of one element in bytes.
func (t Type) Size() int { return typeFacts[t].size }

func (t Type) String() string {
	if t >= types {
		return fmt.Sprintf("type %d", uint8(t))
	}
	return typeFacts[t].name
}

const wordRank = strconv.IntSize/32 - 1 // 0 where an int has 32 bits, 1 where it has 64

var typeOfKind = [reflect.UnsafePointer + 1]Type{
	reflect.Int8: Int8, reflect.Int16: Int16, reflect.Int32: Int32, reflect.Int64: Int64,
	reflect.Uint8: Uint8, reflect.Uint16: Uint16, reflect.Uint32: Uint32, reflect.Uint64: Uint64,
	reflect.Int: Int32 + wordRank, reflect.Uint: Uint32 + wordRank, reflect.Uintptr: Uint32 + wordRank,
	reflect.Float32: Float32, reflect.Float64: Float64,
	reflect.Complex64: Complex64, reflect.Complex128: Complex128, reflect.Bool: Bool,
}

// TypeFor returns the Type of a Go number or bool, named or not, and Opaque for anything else.
func TypeFor[T any]() Type { return typeOfKind[reflect.TypeFor[T]().Kind()] }

// An ID is an operator and a type in IDBits bits, for ranks to check that they agree.
// Zero means that there is no reduction.
type ID uint16

// IDBits is how many of an ID's low bits are in use.
const IDBits = 4 + typeBits

const typeBits = 5

func idOf(operator Operator, element Type) ID { return ID(operator)<<typeBits | ID(element) }

// Operator returns the operator that id names.
func (id ID) Operator() Operator { return Operator(id >> typeBits) }

// Type returns the type that id names.
func (id ID) Type() Type { return Type(id & (1<<typeBits - 1)) }

// String is, for example, "Sum of float64".
func (id ID) String() string {
	if id.Type() == Opaque {
		return id.Operator().String()
	}
	return id.Operator().String() + " of " + id.Type().String()
}
