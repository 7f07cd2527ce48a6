package value

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"reflect"
	"time"

	"github.com/vmihailenco/msgpack/v5"
)

const (
	// maxDepth keeps a long chain of pointers from overflowing the stack.
	maxDepth = 100_000
	// cycleDepth is where the search for cycles starts, so that ordinary values do not pay for it.
	cycleDepth = 16
)

var errTooDeep = fmt.Errorf("it is nested more than %d deep", maxDepth)

type encoder struct {
	*msgpack.Encoder
	output *bytes.Buffer
	depth  int
	inside map[reference]bool
}

// A reference is a pointer, map or slice that the encoder has followed.
type reference struct {
	address uintptr
	length  int
	reflect.Type
}

// encode appends v to output, and returns what it has appended.
func encode[T any](output *bytes.Buffer, v T) ([]byte, error) {
	start := output.Len()
	e := &encoder{Encoder: msgpack.GetEncoder(), output: output}
	defer msgpack.PutEncoder(e.Encoder)
	e.Reset(output)
	if err := e.dynamic(reflect.ValueOf(v)); err != nil {
		return nil, fmt.Errorf("%w: %T: %w", ErrEncode, v, err)
	}
	return output.Bytes()[start:], nil
}

func (e *encoder) dynamic(v reflect.Value) error {
	if !v.IsValid() {
		return e.EncodeNil()
	}
	s, err := shapeOf(v.Type())
	if err != nil {
		return err
	}
	return e.value(v, s)
}

func (e *encoder) value(v reflect.Value, s *shape) error {
	switch kind := v.Kind(); {
	case s.custom:
		return e.custom(v)
	case kind == reflect.Bool:
		return e.EncodeBool(v.Bool())
	case v.CanInt():
		return e.EncodeInt(v.Int())
	case v.CanUint():
		return e.EncodeUint(v.Uint())
	case kind == reflect.Float32:
		return e.EncodeFloat32(float32(v.Float()))
	case kind == reflect.Float64:
		return e.EncodeFloat64(v.Float())
	case v.CanComplex():
		return errors.Join(e.EncodeArrayLen(2), e.EncodeFloat64(real(v.Complex())), e.EncodeFloat64(imag(v.Complex())))
	case kind == reflect.String:
		return e.text(v.String())
	case kind == reflect.Struct:
		return e.structure(v, s)
	case kind == reflect.Array:
		return e.sequence(v, s)
	case kind == reflect.Interface:
		return e.boxed(v.Elem())
	case v.IsNil():
		return e.EncodeNil()
	}
	return e.follow(v, s)
}

// boxed encodes what an interface holds. A struct or array in one is a link like any pointer.
func (e *encoder) boxed(v reflect.Value) error {
	if v.Kind() == reflect.Struct || v.Kind() == reflect.Array {
		if e.depth++; e.depth > maxDepth {
			return errTooDeep
		}
		defer func() { e.depth-- }()
	}
	return e.dynamic(v)
}

// follow encodes what a pointer, map or slice refers to.
func (e *encoder) follow(v reflect.Value, s *shape) error {
	e.depth++
	defer func() { e.depth-- }()
	if e.depth > maxDepth {
		return errTooDeep
	}
	if e.depth > cycleDepth {
		here := reference{address: v.Pointer(), Type: v.Type()}
		if v.Kind() == reflect.Slice {
			here.length = v.Len()
		}
		if e.inside[here] {
			return fmt.Errorf("a %v contains itself", v.Type())
		}
		if e.inside == nil {
			e.inside = map[reference]bool{}
		}
		e.inside[here] = true
		defer delete(e.inside, here)
	}
	switch {
	case v.Kind() == reflect.Pointer:
		return e.value(v.Elem(), s.elem)
	case v.Kind() == reflect.Map:
		return e.mapping(v, s)
	case s.isBytes(v.Type()):
		return e.binary(v.Bytes())
	}
	return e.sequence(v, s)
}

// header writes a length, which MessagePack holds in 32 bits.
func header(write func(int) error, length int) error {
	if uint64(length) > math.MaxUint32 {
		return fmt.Errorf("MessagePack has no room for one string, slice or map of length %d: split it, or use package mpi", length)
	}
	return write(length)
}

func (e *encoder) text(s string) error {
	return header(func(int) error { return e.EncodeString(s) }, len(s))
}

func (e *encoder) binary(data []byte) error {
	if err := header(e.EncodeBytesLen, len(data)); err != nil {
		return err
	}
	_, err := e.output.Write(data)
	return err
}

func (e *encoder) sequence(v reflect.Value, s *shape) error {
	err := header(e.EncodeArrayLen, v.Len())
	if err == nil && s.bulk != nil {
		e.output.Grow(numberBytes * v.Len())
		_, err = e.output.Write(s.bulk.append(e.output.AvailableBuffer(), v))
		return err
	}
	for i := 0; i < v.Len() && err == nil; i++ {
		err = e.value(v.Index(i), s.elem)
	}
	return err
}

func (e *encoder) mapping(v reflect.Value, s *shape) error {
	err := header(e.EncodeMapLen, v.Len())
	key, element := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
	for entries := v.MapRange(); err == nil && entries.Next(); {
		key.SetIterKey(entries)
		element.SetIterValue(entries)
		if err = e.value(key, s.key); err == nil {
			err = e.value(element, s.elem)
		}
	}
	return err
}

func (e *encoder) structure(v reflect.Value, s *shape) error {
	err := e.EncodeMapLen(len(s.fields))
	for _, f := range s.fields {
		if err == nil {
			err = e.EncodeString(f.name)
		}
		if err == nil {
			err = e.value(v.Field(f.index), f.shape)
		}
	}
	return err
}

func (e *encoder) custom(v reflect.Value) error {
	pointer := reflect.New(v.Type())
	pointer.Elem().Set(v)
	switch coder := pointer.Interface().(type) {
	case *time.Time:
		return e.EncodeTime(*coder)
	case msgpackCoder:
		return coder.EncodeMsgpack(e.Encoder)
	case binaryCoder:
		data, err := coder.MarshalBinary()
		if err != nil {
			return err
		}
		return e.binary(data)
	default:
		text, err := coder.(textCoder).MarshalText()
		if err != nil {
			return err
		}
		return e.text(string(text))
	}
}
