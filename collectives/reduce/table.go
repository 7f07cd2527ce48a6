package reduce

// predefined has an Op wherever an operator has a meaning for a type. The others have no size.
var predefined [operators][types]Op

func init() {
	defineInteger[int8](Int8)
	defineInteger[int16](Int16)
	defineInteger[int32](Int32)
	defineInteger[int64](Int64)
	defineInteger[uint8](Uint8)
	defineInteger[uint16](Uint16)
	defineInteger[uint32](Uint32)
	defineInteger[uint64](Uint64)
	defineFloat[float32, complex64](Float32, Complex64)
	defineFloat[float64, complex128](Float64, Complex128)

	define(LogicalAnd, Bool, logicalAnd[uint8])
	define(LogicalOr, Bool, logicalOr[uint8])
	define(LogicalXor, Bool, logicalXor[uint8])

	definePair[int16, int32](Int16Int32)
	definePair[int32, int32](Int32Int32)
	definePair[int64, int32](Int64Int32)
	definePair[float32, int32](Float32Int32)
	definePair[float64, int32](Float64Int32)
	definePair[float32, float32](Float32Float32)
	definePair[float64, float64](Float64Float64)

	defineLongDouble(hostLongFormat())
	useVectors()
}

func define(operator Operator, element Type, kernel Kernel) *Op {
	op := &predefined[operator][element]
	*op = Op{id: idOf(operator, element), size: element.Size(), commutes: true, plain: kernel}
	return op
}

func defineInteger[T integer](element Type) {
	define(Sum, element, sumIntegers[T])
	define(Prod, element, prod[T])
	define(Min, element, minIntegers[T])
	define(Max, element, maxIntegers[T])
	define(BitAnd, element, bitAnd[T])
	define(BitOr, element, bitOr[T])
	define(BitXor, element, bitXor[T])
	define(LogicalAnd, element, logicalAnd[T])
	define(LogicalOr, element, logicalOr[T])
	define(LogicalXor, element, logicalXor[T])
}

func defineFloat[T float, C complex64 | complex128](element, complexElement Type) {
	define(Sum, element, sumFloats[T])
	define(Prod, element, prodFloats[T])
	define(Min, element, minFloats[T])
	define(Max, element, maxFloats[T])
	define(ExactSum, element, sumFloats[T]).exact = newExact(element)
	define(Sum, complexElement, sumFloats[T])
	define(Prod, complexElement, prod[C])
}

func definePair[V, I integer | float](element Type) {
	define(MinLoc, element, minLoc[V, I])
	define(MaxLoc, element, maxLoc[V, I])
}
