package value

import (
	"fmt"
	"math"
	"math/bits"
	"reflect"

	"github.com/vmihailenco/msgpack/v5/msgpcode"
)

// A family is a type of MessagePack, whatever its width.
type family string

const (
	null      family = "nil"
	boolean   family = "a bool"
	integer   family = "an integer"
	float     family = "a float"
	text      family = "a string"
	blob      family = "bytes"
	array     family = "an array"
	mapping   family = "a map"
	extension family = "an extension"
)

func familyOf(code byte) family {
	switch {
	case msgpcode.IsFixedNum(code), msgpcode.Uint8 <= code && code <= msgpcode.Int64:
		return integer
	case code == msgpcode.Float, code == msgpcode.Double:
		return float
	case msgpcode.IsString(code):
		return text
	case msgpcode.IsBin(code):
		return blob
	case msgpcode.IsFixedArray(code), code == msgpcode.Array16, code == msgpcode.Array32:
		return array
	case msgpcode.IsFixedMap(code), code == msgpcode.Map16, code == msgpcode.Map32:
		return mapping
	case code == msgpcode.True, code == msgpcode.False:
		return boolean
	case code == msgpcode.Nil:
		return null
	}
	return extension
}

var naturalTypes = map[family]reflect.Type{
	boolean: reflect.TypeFor[bool](), integer: reflect.TypeFor[int64](), float: reflect.TypeFor[float64](),
	text: reflect.TypeFor[string](), blob: reflect.TypeFor[[]byte](), extension: timeType,
	array: reflect.TypeFor[[]any](), mapping: reflect.TypeFor[map[any]any](),
}

// natural decodes into an empty interface, choosing a type by what was sent.
func (d *decoder) natural(v reflect.Value, code byte) error {
	t := naturalTypes[familyOf(code)]
	if encoded := d.input.Bytes(); code == msgpcode.Uint64 && len(encoded) > 1 && encoded[1] > math.MaxInt8 {
		t = reflect.TypeFor[uint64]()
	}
	made := reflect.New(t).Elem()
	if err := d.dynamic(made); err != nil {
		return err
	}
	if entries, ok := made.Interface().(map[any]any); ok {
		made = reflect.ValueOf(keyedByStrings(entries))
	}
	v.Set(made)
	return nil
}

// keyedByStrings returns entries as a map[string]any if it can, and otherwise as they are.
func keyedByStrings(entries map[any]any) any {
	named := make(map[string]any, len(entries))
	for key, element := range entries {
		name, ok := key.(string)
		if !ok {
			return entries
		}
		named[name] = element
	}
	return named
}

// number stores any number in any numeric v that can hold it. R and Python are loose about 1 and 1.0.
func (d *decoder) number(v reflect.Value, code byte) error {
	switch code {
	case msgpcode.Float, msgpcode.Double:
		f, err := d.DecodeFloat64()
		return store(v, f, err)
	case msgpcode.Uint64:
		u, err := d.DecodeUint64()
		return store(v, u, err)
	}
	i, err := d.DecodeInt64()
	return store(v, i, err)
}

func store[N int64 | uint64 | float64](v reflect.Value, n N, err error) error {
	f, isFloat := any(n).(float64)
	whole := !isFloat || f == math.Trunc(f) && f >= math.MinInt64 && f < 1<<63
	switch {
	case err != nil:
		return err
	case v.CanInt() && whole && (n < 0) == (int64(n) < 0) && !v.OverflowInt(int64(n)):
		v.SetInt(int64(n))
	case v.CanUint() && whole && n >= 0 && !v.OverflowUint(uint64(n)):
		v.SetUint(uint64(n))
	case v.CanFloat() && isFloat && !v.OverflowFloat(f):
		v.SetFloat(f)
	case v.CanFloat() && !isFloat && holdsExactly(v.Kind(), n):
		v.SetFloat(float64(n))
	default:
		return fmt.Errorf("%v does not fit in %v", n, v.Type())
	}
	return nil
}

// holdsExactly reports whether a kind of float has enough bits for an integer.
func holdsExactly[N int64 | uint64 | float64](kind reflect.Kind, n N) bool {
	magnitude := uint64(n)
	if n < 0 {
		magnitude = -magnitude
	}
	needed := bits.Len64(magnitude) - bits.TrailingZeros64(magnitude)
	return needed <= 24 || needed <= 53 && kind == reflect.Float64
}
