package core

import (
	"errors"
	"fmt"
	"math/bits"
	"reflect"

	"github.com/gorun-mpi/gorun/runtime/engine"
)

// IsFlat says whether a type is free of pointers, so that its bytes mean the same elsewhere.
func IsFlat(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Array:
		return IsFlat(t.Elem())
	case reflect.Struct:
		for field := range t.Fields() {
			if !IsFlat(field.Type) {
				return false
			}
		}
		return true
	}
	return t.Kind() >= reflect.Bool && t.Kind() <= reflect.Complex128
}

// InElements restates a receive's result in elements of a width.
func (c *Comm) InElements(s Status, width int, err error) (int, error) {
	count := 0
	switch {
	case width == 0:
	case width&(width-1) == 0: // spares the usual types a division
		count = s.Size >> bits.TrailingZeros(uint(width))
	default:
		count = s.Size / width
	}
	if err != nil {
		if truncated, ok := errors.AsType[*engine.TruncatedError](err); ok {
			truncated.Width = width
		}
	} else if count*width != s.Size {
		err = c.Fail("Recv", s.Source, s.Tag, fmt.Errorf(
			"%w: %d bytes were sent, which is no whole number of %d-byte elements", ErrLength, s.Size, width))
	}
	return count, err
}
