package datatype

import (
	"encoding/binary"
	"runtime"
	"slices"
	"unsafe"
)

// external32 is MPI's portable form: big-endian, with fixed widths. This file assumes a
// little-endian machine.

// scalar says how a basic element is written in external32: as parts numbers of equal width.
type scalar struct {
	parts  int
	format format
}

type format int

const (
	unsigned format = iota // also whatever has the same width in both forms
	signed
	longDouble
)

// ExternalSize is the number of bytes that count items take in external32.
func (t *Type) ExternalSize(count int) (int, error) {
	_, err := t.PackedSize(count)
	return count * t.external, err
}

// PackExternal is Pack into external32. Integers that are narrower there lose their high bytes.
func (t *Type) PackExternal(dst []byte, origin unsafe.Pointer, count int) (int, error) {
	native, err := t.staging(dst, count)
	if err != nil {
		return 0, err
	}
	if _, err := t.Pack(native, origin, count); err != nil {
		return 0, err
	}
	t.eachNumber(count, &native, &dst, func(f format, native, external []byte) {
		if f == longDouble && runtime.GOARCH == "amd64" {
			x87ToQuad(native)
		}
		copy(external, native)
		slices.Reverse(external)
	})
	return count * t.external, nil
}

// UnpackExternal is Unpack from external32.
func (t *Type) UnpackExternal(src []byte, origin unsafe.Pointer, count int) (int, error) {
	native, err := t.staging(src, count)
	if err != nil {
		return 0, err
	}
	rest := native
	t.eachNumber(count, &rest, &src, func(f format, native, external []byte) {
		slices.Reverse(native[:copy(native, external)])
		if f == signed && external[0] >= 0x80 {
			for i := len(external); i < len(native); i++ {
				native[i] = 0xff
			}
		}
		if f == longDouble && runtime.GOARCH == "amd64" {
			quadToX87(native)
		}
	})
	_, err = t.Unpack(native, origin, count)
	return count * t.external, err
}

// staging checks that count items fit in external, and returns room for their native form.
func (t *Type) staging(external []byte, count int) ([]byte, error) {
	size, err := t.ExternalSize(count)
	if err != nil {
		return nil, err
	}
	if size > len(external) {
		return nil, noRoom(size, external)
	}
	return make([]byte, count*t.Size()), nil
}

// eachNumber visits the numbers in count items, and consumes both of their packed forms.
func (t *Type) eachNumber(count int, native, external *[]byte, visit func(f format, native, external []byte)) {
	if t.Size() == 0 {
		return
	}
	for range count {
		for _, m := range t.members {
			m.of.eachNumber(m.count, native, external, visit)
		}
		for range t.scalar.parts {
			n, e := t.Size()/t.scalar.parts, t.external/t.scalar.parts
			visit(t.scalar.format, (*native)[:n], (*external)[:e])
			*native, *external = (*native)[n:], (*external)[e:]
		}
	}
}

// x87's long double and IEEE's binary128 have the same sign and exponent. The first spells out the
// leading bit of its 64-bit significand; the second implies it, and has 112 more.

func x87ToQuad(b []byte) {
	fraction, exponent := binary.LittleEndian.Uint64(b)<<1, binary.LittleEndian.Uint16(b[8:])
	clear(b)
	binary.LittleEndian.PutUint64(b[6:], fraction)
	binary.LittleEndian.PutUint16(b[14:], exponent)
}

func quadToX87(b []byte) {
	significand, exponent := binary.LittleEndian.Uint64(b[6:])>>1, binary.LittleEndian.Uint16(b[14:])
	if exponent&0x7fff != 0 {
		significand |= 1 << 63
	}
	clear(b)
	binary.LittleEndian.PutUint64(b, significand)
	binary.LittleEndian.PutUint16(b[8:], exponent)
}
