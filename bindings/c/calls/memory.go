package calls

// This file reads and writes C's memory. It assumes 64-bit pointers and little-endian numbers.

import (
	"math"
	"unsafe"

	"github.com/gorun-mpi/gorun/bindings/c/abi"
	"github.com/gorun-mpi/gorun/runtime/core/datatype"
	"github.com/gorun-mpi/gorun/runtime/engine"
)

// Address is a pointer from C. It is kept as a number because some, such as MPI_IN_PLACE, point
// to nothing, and Go's runtime does not tolerate those.
type Address uintptr

// The library's values for addresses that calls test often.
var inPlace, statusIgnore Address

// addressOf returns where a slice starts. C may use it only while the slice is alive.
func addressOf(b []byte) Address { return Address(unsafe.Pointer(unsafe.SliceData(b))) }

// plus returns the address that lies so many bytes further.
func (a Address) plus(bytes int) Address { return a + Address(bytes) }

func (a Address) pointer() unsafe.Pointer { return *(*unsafe.Pointer)(unsafe.Pointer(&a)) }

// bytes returns the memory that starts at a.
func (a Address) bytes(length int) []byte {
	if length == 0 {
		return nil
	}
	return unsafe.Slice((*byte)(a.pointer()), length)
}

// load reads a signed number of 4 or 8 bytes.
func (a Address) load(width int) int {
	if width == 4 {
		return int(*(*int32)(a.pointer()))
	}
	return *(*int)(a.pointer())
}

// store writes a number of 4 or 8 bytes.
func (a Address) store(width, value int) {
	if width == 4 {
		*(*int32)(a.pointer()) = int32(value)
	} else {
		*(*int)(a.pointer()) = value
	}
}

// word returns element i of an array of pointers.
func (a Address) word(i int) Address { return Address(a.plus(8 * i).load(8)) }

// setWord stores a pointer at a.
func (a Address) setWord(value Address) { a.store(8, int(value)) }

// text copies the string that starts at a.
func (a Address) text() string {
	length := 0
	for *(*byte)(a.plus(length).pointer()) != 0 {
		length++
	}
	return string(a.bytes(length))
}

// bufferAt describes count items of a datatype, which start offset bytes from an address.
func bufferAt(t *datatype.Type, address Address, offset, count int) (engine.Buffer, error) {
	if size := t.PlainSize(count); size > 0 && int(address) >= 4096 {
		return engine.Buffer{Bytes: unsafe.Slice((*byte)(address.plus(offset).pointer()), size)}, nil
	}
	switch {
	case address == inPlace && count > 0:
		return engine.Buffer{}, fail(abi.ErrBuffer, "MPI_IN_PLACE has no meaning for this argument")
	case address < 4096:
		// This is MPI_BOTTOM, or what some programs pass for an empty array.
		address = 0
	}
	return t.BufferAt(address.pointer(), offset, count)
}

// Text is a char array for a call to fill.
type Text Address

// put stores as much of s as fits in capacity bytes with its terminator, and returns that length.
func (t Text) put(s string, capacity int) int {
	if t == 0 || capacity <= 0 {
		return 0
	}
	length := min(len(s), capacity-1)
	memory := Address(t).bytes(length + 1)
	memory[copy(memory, s[:length])] = 0
	return length
}

// Ints is a C array of int, MPI_Aint or MPI_Count, whose length the call knows.
type Ints struct {
	Address
	width  int
	family *Family
}

// Array returns the array at an address, whose elements have the given width.
func (f *Family) Array(address, width int) Ints { return Ints{Address(address), width, f} }

// At returns element i.
func (a Ints) At(i int) int { return a.family.Standard(a.plus(i * a.width).load(a.width)) }

// Set stores element i. What does not fit becomes MPI_UNDEFINED, as the standard asks.
func (a Ints) Set(i, value int) {
	if value = a.family.Native(value); a.width == 4 && (value > math.MaxInt32 || value < math.MinInt32) {
		value = abi.Undefined
	}
	a.plus(i*a.width).store(a.width, value)
}

// Slice copies the first n elements.
func (a Ints) Slice(n int) ([]int, error) {
	if err := checkArray(a.Address, n); err != nil {
		return nil, err
	}
	values := make([]int, n)
	for i := range values {
		values[i] = a.At(i)
	}
	return values, nil
}

// Fill stores values from the start.
func (a Ints) Fill(values []int) error {
	if err := checkArray(a.Address, len(values)); err != nil {
		return err
	}
	for i, value := range values {
		a.Set(i, value)
	}
	return nil
}

func checkArray(array Address, n int) error {
	switch {
	case n < 0:
		return fail(abi.ErrArg, "an array has length %d", n)
	case n > 0 && array == 0:
		return fail(abi.ErrArg, "an array of %d elements is NULL", n)
	}
	return nil
}

// NotNull records an error if a pointer is NULL.
func NotNull(err *error, address int, name string) {
	if address == 0 {
		*err = fail(abi.ErrArg, "%s is NULL", name)
	}
}

// NotNegative returns a count, and records an error if it is negative.
func NotNegative(err *error, count int, name string) int {
	if count < 0 {
		*err = negative(count, name)
	}
	return count
}

func negative(count int, name string) error { return fail(abi.ErrCount, "%s is %d", name, count) }

// StringIn copies a string, and records an error if it is NULL.
func StringIn(err *error, address int, name string) string {
	if NotNull(err, address, name); address == 0 {
		return ""
	}
	return Address(address).text()
}

// Truth is a bool as C has it.
func Truth(b bool) int {
	if b {
		return 1
	}
	return 0
}
