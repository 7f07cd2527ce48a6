package value

import (
	"encoding"
	"fmt"
	"reflect"
	"strings"
	"sync"
	"time"

	"github.com/vmihailenco/msgpack/v5"
)

// The MessagePack library's own reflection skips unexported fields and wraps numbers that do not
// fit, both in silence. So this package walks values itself, and uses the library for the format.

// A shape is what encoding and decoding need to know of a type that can travel whole.
type shape struct {
	custom     bool   // the type encodes itself
	key, elem  *shape // of a map, slice, array or pointer
	bulk       *bulk  // of a slice of plain numbers
	fields     []field
	fieldNamed map[string]int
}

type field struct {
	name  string
	index int
	shape *shape
}

var shapes sync.Map // reflect.Type to *shape

func shapeOf(t reflect.Type) (*shape, error) {
	if known, ok := shapes.Load(t); ok {
		return known.(*shape), nil
	}
	s, err := survey{}.visit(t)
	if err != nil {
		return nil, err
	}
	shapes.Store(t, s)
	return s, nil
}

// A survey remembers the types that it has entered, since a type may contain itself.
type survey map[reflect.Type]*shape

func (seen survey) visit(t reflect.Type) (s *shape, err error) {
	if s = seen[t]; s != nil {
		return s, nil
	}
	s = &shape{custom: encodesItself(t), bulk: bulks[t]}
	seen[t] = s
	if s.custom {
		return s, nil
	}
	switch t.Kind() {
	case reflect.Chan, reflect.Func, reflect.UnsafePointer:
		return nil, fmt.Errorf("%v has no meaning in another process", t)
	case reflect.Interface:
		if t.NumMethod() > 0 {
			return nil, fmt.Errorf("a receiver cannot know which type to make for the interface %v", t)
		}
	case reflect.Map:
		if s.key, err = seen.visit(t.Key()); err == nil {
			s.elem, err = seen.visit(t.Elem())
		}
	case reflect.Slice, reflect.Array, reflect.Pointer:
		s.elem, err = seen.visit(t.Elem())
	case reflect.Struct:
		err = seen.visitFields(t, s)
	}
	return s, err
}

func (seen survey) visitFields(t reflect.Type, s *shape) error {
	s.fieldNamed = map[string]int{}
	for f := range t.Fields() {
		name, _, _ := strings.Cut(f.Tag.Get("msgpack"), ",")
		if name == "-" || f.Name == "_" {
			continue
		}
		if !f.IsExported() {
			return fmt.Errorf("field %s of %v is unexported: export it, or tag it `msgpack:\"-\"` to leave it behind", f.Name, t)
		}
		if name == "" {
			name = f.Name
		}
		if _, taken := s.fieldNamed[name]; taken {
			return fmt.Errorf("%v has two fields named %q", t, name)
		}
		fieldShape, err := seen.visit(f.Type)
		if err != nil {
			return fmt.Errorf("field %s of %v: %w", f.Name, t, err)
		}
		s.fieldNamed[name] = len(s.fields)
		s.fields = append(s.fields, field{name, f.Index[0], fieldShape})
	}
	return nil
}

var timeType = reflect.TypeFor[time.Time]()

type (
	msgpackCoder interface {
		msgpack.CustomEncoder
		msgpack.CustomDecoder
	}
	binaryCoder interface {
		encoding.BinaryMarshaler
		encoding.BinaryUnmarshaler
	}
	textCoder interface {
		encoding.TextMarshaler
		encoding.TextUnmarshaler
	}
)

func encodesItself(t reflect.Type) bool {
	if t.Kind() == reflect.Struct && t.NumField() > 1 {
		for f := range t.Fields() {
			// The struct's methods may be this field's, which know nothing of the other fields.
			if f.Anonymous && (isCoder(f.Type) || isCoder(reflect.PointerTo(f.Type))) {
				return false
			}
		}
	}
	return isCoder(reflect.PointerTo(t))
}

func isCoder(t reflect.Type) bool {
	return t.Implements(reflect.TypeFor[msgpackCoder]()) || t.Implements(reflect.TypeFor[binaryCoder]()) ||
		t.Implements(reflect.TypeFor[textCoder]())
}

// isBytes reports whether a slice travels as MessagePack's bin.
func (s *shape) isBytes(t reflect.Type) bool {
	return t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.Uint8 && !s.elem.custom
}
