package mpi

import (
	"fmt"
	"reflect"
	"sync"
	"unsafe"

	"github.com/gorun-mpi/gorun/runtime/core"
	"github.com/gorun-mpi/gorun/runtime/engine"
)

// This file sees slices as bytes, which is sound for elements that hold no pointers.

// bufferOf returns a slice's memory, or says why its elements cannot travel.
func bufferOf[T any](s []T) (engine.Buffer, error) {
	switch any((*T)(nil)).(type) {
	case *float64, *float32, *int, *byte: // spared the cost of reflection
	default:
		if err := checkFlat(reflect.TypeFor[T]()); err != nil {
			return engine.Buffer{}, err
		}
	}
	return engine.Buffer{Bytes: bytesOf(s)}, nil
}

func bytesOf[T any](s []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(s))), len(s)*widthOf[T]())
}

// sliceOf is the reverse of bufferOf, for memory that is aligned for T.
func sliceOf[T any](bytes []byte, n int) []T {
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(bytes))), n)
}

func widthOf[T any]() int { return int(unsafe.Sizeof(*(*T)(nil))) }

func isNumber(kind reflect.Kind) bool { return kind >= reflect.Bool && kind <= reflect.Complex128 }

var flatTypes sync.Map

func checkFlat(t reflect.Type) error {
	if isNumber(t.Kind()) {
		return nil
	}
	if _, known := flatTypes.Load(t); known {
		return nil
	}
	if !core.IsFlat(t) {
		return fmt.Errorf("%w: %v holds pointers, which mean nothing to another rank; package value sends it", ErrType, t)
	}
	flatTypes.Store(t, nil)
	return nil
}
