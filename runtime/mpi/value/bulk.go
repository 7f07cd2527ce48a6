package value

import (
	"encoding/binary"
	"math"
	"reflect"

	"github.com/vmihailenco/msgpack/v5/msgpcode"
)

// A bulk is a short cut for a slice of numbers, which most long values are made of.
type bulk struct {
	// append adds the elements of v to encoded, which has room for numberBytes each.
	append func(encoded []byte, v reflect.Value) []byte
	// read sets v to so many elements of encoded. It declines if one needs converting, or is at fault.
	read func(v reflect.Value, length int, encoded []byte) (used int, done bool)
}

// numberBytes is the length of the longest encoded number.
const numberBytes = 9

var bulks = map[reflect.Type]*bulk{
	reflect.TypeFor[[]float64](): newBulk(appendFloat64s, readFloat64s),
	reflect.TypeFor[[]float32](): newBulk(appendFloat32s, readFloat32s),
	reflect.TypeFor[[]int]():     newBulk(appendIntegers[int], readIntegers[int]),
	reflect.TypeFor[[]int32]():   newBulk(appendIntegers[int32], readIntegers[int32]),
	reflect.TypeFor[[]int64]():   newBulk(appendIntegers[int64], readIntegers[int64]),
}

func newBulk[N any](write func([]byte, []N) []byte, read func([]N, []byte) (int, bool)) *bulk {
	return &bulk{
		append: func(encoded []byte, v reflect.Value) []byte {
			numbers, _ := reflect.TypeAssert[[]N](v)
			return write(encoded, numbers)
		},
		read: func(v reflect.Value, length int, encoded []byte) (int, bool) {
			numbers := make([]N, length)
			used, done := read(numbers, encoded)
			if done {
				*v.Addr().Interface().(*[]N) = numbers
			}
			return used, done
		},
	}
}

var wire = binary.BigEndian

func appendFloat64s(encoded []byte, numbers []float64) []byte {
	rest := encoded[len(encoded):][:9*len(numbers)]
	for i, n := range numbers {
		element := rest[9*i : 9*i+9 : 9*i+9]
		element[0] = msgpcode.Double
		wire.PutUint64(element[1:], math.Float64bits(n))
	}
	return encoded[:len(encoded)+len(rest)]
}

func readFloat64s(numbers []float64, encoded []byte) (used int, done bool) {
	if 9*len(numbers) > len(encoded) {
		return 0, false
	}
	var stray byte
	double := msgpcode.Double // a variable, which the loop would load again and again
	for i := range numbers {
		element := encoded[9*i : 9*i+9 : 9*i+9]
		stray |= element[0] ^ double
		numbers[i] = math.Float64frombits(wire.Uint64(element[1:]))
	}
	return 9 * len(numbers), stray == 0
}

func appendFloat32s(encoded []byte, numbers []float32) []byte {
	for _, n := range numbers {
		encoded = wire.AppendUint32(append(encoded, msgpcode.Float), math.Float32bits(n))
	}
	return encoded
}

func readFloat32s(numbers []float32, encoded []byte) (used int, done bool) {
	for i := range numbers {
		if used+5 > len(encoded) || encoded[used] != msgpcode.Float {
			return 0, false
		}
		numbers[i], used = math.Float32frombits(wire.Uint32(encoded[used+1:used+5])), used+5
	}
	return used, true
}

// appendIntegers gives each number its shortest form.
func appendIntegers[N int | int32 | int64](encoded []byte, numbers []N) []byte {
	for _, number := range numbers {
		n, code := int64(number), msgpcode.Uint8
		magnitude := uint64(n)
		if n < 0 {
			code, magnitude = msgpcode.Int8, ^magnitude<<1 // with room for the sign
		}
		switch {
		case -32 <= n && n <= math.MaxInt8:
			encoded = append(encoded, byte(n))
		case magnitude <= math.MaxUint8:
			encoded = append(encoded, code, byte(n))
		case magnitude <= math.MaxUint16:
			encoded = wire.AppendUint16(append(encoded, code+1), uint16(n))
		case magnitude <= math.MaxUint32:
			encoded = wire.AppendUint32(append(encoded, code+2), uint32(n))
		default:
			encoded = wire.AppendUint64(append(encoded, code+3), uint64(n))
		}
	}
	return encoded
}

func readIntegers[N int | int32 | int64](numbers []N, encoded []byte) (used int, done bool) {
	for i := range numbers {
		n, length := readInteger(encoded[used:])
		if length == 0 || int64(N(n)) != n {
			return 0, false
		}
		numbers[i], used = N(n), used+length
	}
	return used, true
}

// readInteger returns a length of zero unless encoded starts with a whole integer that fits an int64.
func readInteger(encoded []byte) (n int64, length int) {
	if len(encoded) == 0 {
		return 0, 0
	}
	code := encoded[0]
	if msgpcode.IsFixedNum(code) {
		return int64(int8(code)), 1
	}
	width := 1 << (code % 4) // the codes of 1, 2, 4 and 8 bytes follow each other, unsigned and then signed
	if code < msgpcode.Uint8 || code > msgpcode.Int64 || width >= len(encoded) {
		return 0, 0
	}
	signed := code >= msgpcode.Int8
	if signed && int8(encoded[1]) < 0 {
		n = -1
	}
	for _, digit := range encoded[1 : 1+width] {
		n = n<<8 | int64(digit)
	}
	if n < 0 && !signed {
		return 0, 0
	}
	return n, 1 + width
}
