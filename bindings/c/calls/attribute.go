package calls

import (
	"sync"
	"unsafe"

	"github.com/gorun-mpi/gorun/bindings/c/abi"
	"github.com/gorun-mpi/gorun/runtime/core"
	"github.com/gorun-mpi/gorun/runtime/core/attribute"
)

// keyring holds the keys that a program has made for one kind of object and has not freed. A freed
// key lives on in the objects that have values under it.
type keyring struct{ keys map[int]*attribute.Key }

var (
	commKeys = keyring{map[int]*attribute.Key{}}
	typeKeys = keyring{map[int]*attribute.Key{}}

	keyMutex   sync.Mutex
	nextKeyval = firstKeyval
)

// firstKeyval and the numbers after it are predefined in no ABI.
const firstKeyval = 0x1000

// duplicateValue is the standard ABI's MPI_COMM_DUP_FN. In the others that is a real function.
const duplicateValue Address = 1

func (r keyring) create(copyValue, deleteValue, state Address) (int, error) {
	keyMutex.Lock()
	defer keyMutex.Unlock()
	key := &attribute.Key{Number: nextKeyval}
	r.keys[key.Number] = key
	nextKeyval++

	if copyValue != 0 {
		key.Copy = func(owner, value uintptr) (uintptr, bool, error) {
			if copyValue == duplicateValue {
				return value, true, nil
			}
			var copied, keep int
			result := library.Invoke(copyValue, Address(owner), key.Number, state, Address(value), &copied, &keep)
			return uintptr(copied), keep != 0, failCallback(result, "an attribute's copy function")
		}
	}
	if deleteValue != 0 {
		key.Delete = func(owner, value uintptr) error {
			result := library.Invoke(deleteValue, Address(owner), key.Number, Address(value), state)
			return failCallback(result, "an attribute's delete function")
		}
	}
	return key.Number, nil
}

var errKeyval = fail(abi.ErrKeyval, "the key is predefined, freed, or not one that was made for this kind of object")

func (r keyring) free(keyval Ints) error {
	if keyval.Address == 0 {
		return fail(abi.ErrArg, "keyval is NULL")
	}
	keyMutex.Lock()
	defer keyMutex.Unlock()
	// Libraries free their key again in its delete function, so a key that has gone is no error.
	number := keyval.At(0)
	if number < firstKeyval || number >= nextKeyval || r.keys[number] == nil && (commKeys.keys[number] != nil || typeKeys.keys[number] != nil) {
		return errKeyval
	}
	delete(r.keys, number)
	keyval.Set(0, abi.KeyvalInvalid)
	return nil
}

// with runs f on the key of a number.
func (r keyring) with(number int, set *attribute.Set, f func(*attribute.Key) error) error {
	keyMutex.Lock()
	key := r.keys[number]
	keyMutex.Unlock()
	if key == nil {
		key = set.Key(number)
	}
	if key == nil {
		return errKeyval
	}
	return f(key)
}

func (r keyring) get(number int, set *attribute.Set, result Address) (found bool, err error) {
	if result == 0 {
		return false, fail(abi.ErrArg, "the place for the value is NULL")
	}
	err = r.with(number, set, func(key *attribute.Key) error {
		var value uintptr
		if value, found = set.Get(key); found {
			result.setWord(Address(value))
		}
		return nil
	})
	return found, err
}

// owner is what an attribute's callbacks are told about the object.
func (h *handle) owner() uintptr { return uintptr(h.native) }

// jobAttributes is the memory that the predefined attributes point to. C reads an int from each word.
var jobAttributes struct{ tagLimit, host, io, clockIsGlobal, program, universe, lastCode int }

// jobAttribute returns the place of a predefined attribute, or nil if the key is not one.
func jobAttribute(keyval int) *int {
	keyMutex.Lock()
	defer keyMutex.Unlock()
	a := &jobAttributes
	switch keyval {
	case abi.TagUb:
		a.tagLimit = core.MaxTag
		return &a.tagLimit
	case abi.Host:
		a.host = Ranks.Native(abi.ProcNull)
		return &a.host
	case abi.Io:
		a.io = Ranks.Native(abi.AnySource)
		return &a.io
	case abi.Lastusedcode:
		a.lastCode = lastUsedCode()
		return &a.lastCode
	case abi.WtimeIsGlobal:
		return &a.clockIsGlobal
	case abi.Appnum:
		return &a.program
	case abi.UniverseSize:
		return &a.universe
	}
	return nil
}

// CommCreateKeyval makes a key for communicators.
func CommCreateKeyval(copyValue, deleteValue, state Address) (int, error) {
	return commKeys.create(copyValue, deleteValue, state)
}

// CommFreeKeyval gives up a key. Values under it stay.
func CommFreeKeyval(keyval Ints) error { return commKeys.free(keyval) }

// CommSetAttr stores a value.
func CommSetAttr(c *Comm, keyval int, value Address) error {
	return commKeys.with(keyval, &c.attributes, func(key *attribute.Key) error {
		return c.attributes.Put(c.owner(), key, uintptr(value))
	})
}

// CommGetAttr returns a value. Every communicator has the predefined ones.
func CommGetAttr(c *Comm, keyval int, result Address) (bool, error) {
	if place := jobAttribute(keyval); place != nil && result != 0 {
		result.setWord(Address(unsafe.Pointer(place)))
		return true, nil
	}
	return commKeys.get(keyval, &c.attributes, result)
}

// CommDeleteAttr removes a value.
func CommDeleteAttr(c *Comm, keyval int) error {
	return commKeys.with(keyval, &c.attributes, func(key *attribute.Key) error { return c.attributes.Delete(c.owner(), key) })
}

// TypeCreateKeyval makes a key for datatypes.
func TypeCreateKeyval(copyValue, deleteValue, state Address) (int, error) {
	return typeKeys.create(copyValue, deleteValue, state)
}

// TypeFreeKeyval gives up a key. Values under it stay.
func TypeFreeKeyval(keyval Ints) error { return typeKeys.free(keyval) }

// TypeSetAttr stores a value.
func TypeSetAttr(t *Datatype, keyval int, value Address) error {
	set := &t.core.Attributes
	return typeKeys.with(keyval, set, func(key *attribute.Key) error { return set.Put(t.owner(), key, uintptr(value)) })
}

// TypeGetAttr returns a value.
func TypeGetAttr(t *Datatype, keyval int, result Address) (bool, error) {
	return typeKeys.get(keyval, &t.core.Attributes, result)
}

// TypeDeleteAttr removes a value.
func TypeDeleteAttr(t *Datatype, keyval int) error {
	set := &t.core.Attributes
	return typeKeys.with(keyval, set, func(key *attribute.Key) error { return set.Delete(t.owner(), key) })
}
