package gpu

import (
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/gorun-mpi/gorun/internal/opencl"
	"github.com/gorun-mpi/gorun/runtime/core"
)

// Local is the argument for a pointer to local memory: the bytes that each work-group gets.
type Local int

// anyBuffer is a *Buffer of any element.
type anyBuffer interface {
	bytes() span
	element() reflect.Type
}

func (b *Buffer[T]) element() reflect.Type { return reflect.TypeFor[T]() }

func (b *Buffer[T]) bytes() span {
	if b == nil {
		return span{}
	}
	return b.span
}

// set checks an argument against its parameter, since drivers check only its size: they take a
// number for a buffer's handle, and crash.
func (k *Kernel) set(index int, argument any) error {
	p := k.parameters[index]
	switch a := argument.(type) {
	case nil:
		return errors.New("it is nil")
	case anyBuffer:
		return k.setBuffer(index, a)
	case Local:
		if p.Space != opencl.Local || a < 1 {
			return errors.New("gpu.Local needs a pointer to local memory, and a size above 0")
		}
		return k.handle.SetValue(index, int(a), nil)
	}
	switch p.Space {
	case opencl.Local:
		return fmt.Errorf("it needs gpu.Local, not %T", argument)
	case opencl.Global, opencl.Constant:
		return fmt.Errorf("it needs a *gpu.Buffer, not %T", argument)
	}
	value := reflect.ValueOf(argument)
	if want, known := scalars[p.Type]; known && value.Kind() == reflect.Int && !isFloat(want) {
		narrowed := value.Convert(want)
		if narrowed.Convert(value.Type()).Int() != value.Int() || narrowed.CanUint() && value.Int() < 0 {
			return fmt.Errorf("%d does not fit", argument)
		}
		value = narrowed
	}
	if !core.IsFlat(value.Type()) || !agree(value.Type(), p.Type) {
		return fmt.Errorf("%T does not match", argument)
	}
	copied := reflect.New(value.Type())
	copied.Elem().Set(value)
	return k.handle.SetValue(index, int(value.Type().Size()), copied.UnsafePointer())
}

func (k *Kernel) setBuffer(index int, b anyBuffer) error {
	p, s := k.parameters[index], b.bytes()
	pointee, isPointer := strings.CutSuffix(p.Type, "*")
	switch {
	case s.resource == nil:
		return errors.New("the buffer is nil")
	case !isPointer || p.Space == opencl.Local:
		return errors.New("it does not take a buffer")
	case s.device != k.device:
		return errors.New("the buffer belongs to another Device")
	case s.offset != 0:
		return errors.New("the slice does not start at 0; pass the whole buffer and an index")
	case !agree(b.element(), pointee):
		return fmt.Errorf("the buffer holds %v", b.element())
	}
	return k.handle.SetMemory(index, s.memory)
}

var scalars = map[string]reflect.Type{
	"char": reflect.TypeFor[int8](), "uchar": reflect.TypeFor[uint8](),
	"short": reflect.TypeFor[int16](), "ushort": reflect.TypeFor[uint16](),
	"int": reflect.TypeFor[int32](), "uint": reflect.TypeFor[uint32](),
	"long": reflect.TypeFor[int64](), "ulong": reflect.TypeFor[uint64](),
	"float": reflect.TypeFor[float32](), "double": reflect.TypeFor[float64](),
}

// agree says whether a Go type can stand for an OpenCL type: their numbers have the same width,
// and are floats in both or in neither. A typedef or a struct is taken on trust.
func agree(t reflect.Type, name string) bool {
	want, known := scalars[strings.TrimRight(name, "0123456789")]
	for t.Kind() == reflect.Array {
		t = t.Elem()
	}
	switch t.Kind() {
	case reflect.Struct:
		return true
	case reflect.Complex64:
		t = scalars["float"]
	case reflect.Complex128:
		t = scalars["double"]
	}
	return !known || t.Size() == want.Size() && isFloat(t) == isFloat(want)
}

func isFloat(t reflect.Type) bool { return t.Kind() == reflect.Float32 || t.Kind() == reflect.Float64 }
