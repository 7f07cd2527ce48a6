package calls

import (
	"unsafe"

	"github.com/gorun-mpi/gorun/bindings/c/abi"
)

// transfer moves items to or from the rest of a packed buffer, and advances the position.
func transfer(items Address, count int, packed Address, size int, position Ints,
	move func(packed []byte, origin unsafe.Pointer, count int) (int, error),
) error {
	if position.Address == 0 {
		return fail(abi.ErrArg, "position is NULL")
	}
	at := position.At(0)
	switch {
	case at < 0 || at > size:
		return fail(abi.ErrArg, "the position is %d, in a buffer of %d bytes", at, size)
	case packed == 0 && size > 0:
		return fail(abi.ErrArg, "the packed buffer is NULL")
	case items < 4096:
		items = 0 // as in bufferAt
	}
	moved, err := move(packed.plus(at).bytes(size-at), items.pointer(), count)
	position.Set(0, at+moved)
	return err
}

// Pack appends items to a packed buffer.
func Pack(items Address, count int, t *Datatype, packed Address, size int, position Ints, _ *Comm) error {
	return transfer(items, count, packed, size, position, t.core.Pack)
}

// Unpack takes the next items from a packed buffer.
func Unpack(packed Address, size int, position Ints, items Address, count int, t *Datatype, _ *Comm) error {
	return transfer(items, count, packed, size, position, t.core.Unpack)
}

// PackSize returns exactly what Pack would write.
func PackSize(count int, t *Datatype, _ *Comm) (int, error) { return t.core.PackedSize(count) }

func checkRepresentation(name string) error {
	if name != "external32" {
		return fail(abi.ErrUnsupportedDatarep, "the representation is %q, and the only one is \"external32\"", name)
	}
	return nil
}

// PackExternal is Pack into the portable form.
func PackExternal(representation string, items Address, count int, t *Datatype, packed Address, size int, position Ints) error {
	if err := checkRepresentation(representation); err != nil {
		return err
	}
	return transfer(items, count, packed, size, position, t.core.PackExternal)
}

// UnpackExternal is Unpack from the portable form.
func UnpackExternal(representation string, packed Address, size int, position Ints, items Address, count int, t *Datatype) error {
	if err := checkRepresentation(representation); err != nil {
		return err
	}
	return transfer(items, count, packed, size, position, t.core.UnpackExternal)
}

// PackExternalSize returns exactly what PackExternal would write.
func PackExternalSize(representation string, count int, t *Datatype) (int, error) {
	if err := checkRepresentation(representation); err != nil {
		return 0, err
	}
	return t.core.ExternalSize(count)
}
