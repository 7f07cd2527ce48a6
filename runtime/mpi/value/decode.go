package value

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"reflect"
	"time"

	"github.com/vmihailenco/msgpack/v5"
)

type decoder struct {
	*msgpack.Decoder // reads input with no buffer of its own
	input            *bytes.Buffer
	depth            int
}

// decode returns a value that shares no memory with data.
func decode[T any](data []byte) (result T, err error) {
	if len(data) > 0 && data[0] == failureMark {
		return result, fmt.Errorf("%w: %s", ErrPeer, data[1:])
	}
	d := &decoder{Decoder: msgpack.GetDecoder(), input: bytes.NewBuffer(data)}
	defer msgpack.PutDecoder(d.Decoder)
	d.Reset(d.input)
	var decoded T
	if err = d.dynamic(reflect.ValueOf(&decoded).Elem()); err == nil && d.input.Len() > 0 {
		err = fmt.Errorf("%d bytes follow the value", d.input.Len())
	}
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	if err != nil {
		return result, fmt.Errorf("%w: %v: %w", ErrDecode, reflect.TypeFor[T](), err)
	}
	return decoded, nil
}

func (d *decoder) dynamic(v reflect.Value) error {
	s, err := shapeOf(v.Type())
	if err != nil {
		return err
	}
	return d.value(v, s)
}

// value decodes into v, which is settable and zero.
func (d *decoder) value(v reflect.Value, s *shape) error {
	code, err := d.PeekCode()
	if err != nil {
		return err
	}
	switch kind, sent := v.Kind(), familyOf(code); {
	case s.custom:
		return d.custom(v.Addr().Interface(), sent)
	case sent == null && (kind == reflect.Pointer || kind == reflect.Slice || kind == reflect.Map || kind == reflect.Interface):
		return d.DecodeNil()
	case sent == boolean && kind == reflect.Bool:
		truth, err := d.DecodeBool()
		v.SetBool(truth)
		return err
	case (sent == integer || sent == float) && (v.CanInt() || v.CanUint() || v.CanFloat()):
		return d.number(v, code)
	case (sent == text || sent == blob) && kind == reflect.String:
		data, err := d.bytes()
		v.SetString(string(data))
		return err
	case (sent == text || sent == blob) && s.isBytes(v.Type()):
		data, err := d.bytes()
		v.SetBytes(bytes.Clone(data))
		return err
	case kind == reflect.Interface:
		return d.natural(v, code)
	default:
		return d.nested(v, s, sent)
	}
}

func (d *decoder) nested(v reflect.Value, s *shape, sent family) error {
	kind := v.Kind()
	if kind != reflect.Struct && kind != reflect.Array && !v.CanComplex() { // as the encoder counts
		if d.depth++; d.depth > maxDepth {
			return errTooDeep
		}
		defer func() { d.depth-- }()
	}
	switch {
	case kind == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		return d.value(v.Elem(), s.elem)
	case sent == array && (kind == reflect.Slice || kind == reflect.Array):
		return d.sequence(v, s)
	case sent == array && v.CanComplex():
		var parts [2]float64
		err := d.dynamic(reflect.ValueOf(&parts).Elem())
		v.SetComplex(complex(parts[0], parts[1]))
		return err
	case sent == mapping && kind == reflect.Map:
		return d.mapping(v, s)
	case sent == mapping && kind == reflect.Struct:
		return d.structure(v, s)
	}
	return fmt.Errorf("got %s where %v belongs", sent, v.Type())
}

// length reads a header, and refuses one that promises more than the message holds.
func (d *decoder) length(read func() (int, error)) (int, error) {
	length, err := read()
	if err == nil && (length < 0 || length > d.input.Len()) {
		return 0, io.ErrUnexpectedEOF
	}
	return length, err
}

func (d *decoder) bytes() ([]byte, error) {
	length, err := d.length(d.DecodeBytesLen)
	if err != nil {
		return nil, err
	}
	return d.input.Next(length), nil
}

func (d *decoder) sequence(v reflect.Value, s *shape) error {
	length, err := d.length(d.DecodeArrayLen)
	switch {
	case err != nil:
		return err
	case v.Kind() == reflect.Array && length != v.Len():
		return fmt.Errorf("got %d elements where %v belongs", length, v.Type())
	case s.bulk != nil && d.inBulk(v, s.bulk, length):
		return nil
	case v.Kind() == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 0, 0))
	}
	for i := 0; i < length && err == nil; i++ {
		if i == v.Len() { // grown as elements arrive, since one may be far larger than its encoding
			more := min(length-i, max(i, 16))
			v.Grow(more)
			v.SetLen(i + more)
		}
		err = d.value(v.Index(i), s.elem)
	}
	return err
}

// inBulk takes the short cut, unless that declines.
func (d *decoder) inBulk(v reflect.Value, b *bulk, length int) bool {
	used, done := b.read(v, length, d.input.Bytes())
	if done {
		d.input.Next(used)
	}
	return done
}

func (d *decoder) mapping(v reflect.Value, s *shape) error {
	length, err := d.length(d.DecodeMapLen)
	if err != nil {
		return err
	}
	expected := 0
	if d.depth <= 2 && v.Type().Key().Size()+v.Type().Elem().Size() <= 64 { // so a false length wastes little
		expected = length
	}
	v.Set(reflect.MakeMapWithSize(v.Type(), expected))
	key, element := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
	for i := range length {
		key.SetZero()
		element.SetZero()
		if err := d.value(key, s.key); err != nil {
			return err
		}
		if key.Kind() != reflect.String && !key.Comparable() {
			return fmt.Errorf("%v cannot be the key of a Go map", key)
		}
		if err := d.value(element, s.elem); err != nil {
			return err
		}
		if v.SetMapIndex(key, element); v.Len() <= i {
			return fmt.Errorf("got the key %v twice", key)
		}
	}
	return nil
}

func (d *decoder) structure(v reflect.Value, s *shape) error {
	length, err := d.length(d.DecodeMapLen)
	for i := 0; i < length && err == nil; i++ {
		var name []byte
		if name, err = d.bytes(); err != nil {
			return err
		}
		position, known := s.fieldNamed[string(name)]
		if !known {
			return fmt.Errorf("%v has no field %q", v.Type(), name)
		}
		f := s.fields[position]
		if !v.Field(f.index).IsZero() {
			return fmt.Errorf("got the field %s twice", f.name)
		}
		if err = d.value(v.Field(f.index), f.shape); err != nil && !errors.As(err, new(fieldError)) {
			err = fieldError{f.name, err}
		}
	}
	return err
}

// A fieldError names the innermost field in which decoding failed.
type fieldError struct {
	name string
	error
}

func (e fieldError) Error() string { return "field " + e.name + ": " + e.error.Error() }
func (e fieldError) Unwrap() error { return e.error }

func (d *decoder) custom(pointer any, sent family) (err error) {
	switch coder := pointer.(type) {
	case *time.Time:
		*coder, err = d.DecodeTime()
		return err
	case msgpackCoder:
		return coder.DecodeMsgpack(d.Decoder)
	}
	if sent != text && sent != blob {
		return fmt.Errorf("got %s where %v belongs", sent, reflect.TypeOf(pointer).Elem())
	}
	data, err := d.bytes()
	if coder, ok := pointer.(binaryCoder); ok {
		return cmp.Or(err, coder.UnmarshalBinary(data))
	}
	return cmp.Or(err, pointer.(textCoder).UnmarshalText(data))
}
