package calls

import (
	"math/bits"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/gorun-mpi/gorun/bindings/c/abi"
)

// Handles that programs create are the odd numbers from firstHandle, the same in every ABI. No
// predefined one is among them: the standard's are smaller, MPICH's larger, and Open MPI's even.
const (
	firstHandle = 0x1001
	maxHandles  = (0x4000000 - firstHandle) / 2
)

// handle is embedded in every object that C can refer to.
type handle struct {
	native   int // zero while C has no reference
	standard int // the constant, if the object is predefined
}

func (h *handle) header() *handle { return h }

func (h *handle) predefined() bool { return h.standard != 0 }

type object[T any] interface {
	*T
	header() *handle
}

// Table maps the handles of one family to objects. Looking one up takes no lock: a slot changes only
// when its handle is made or released, which no correct program does while it uses that handle.
type Table[T any, P object[T]] struct {
	class  int  // of the error for a bad handle
	cached bool // C remembers answers about these objects
	pooled bool // objects come from take, which gives them their one reference
	family string
	null   int

	fixed [256]struct { // the predefined objects, by open addressing
		native int
		object P
	}

	slots  atomic.Pointer[[]slot[P]]
	serial bool // only one thread at a time makes calls, so mutex is left alone
	mutex  sync.Mutex
	vacant []int
}

type slot[P any] struct {
	object     P
	references int
}

// Win is a window, of which none can be made.
type Win struct{ handle }

// The tables.
var (
	Comms       = Table[Comm, *Comm]{class: abi.ErrComm, cached: true}
	Datatypes   = Table[Datatype, *Datatype]{class: abi.ErrType, cached: true}
	Groups      = Table[Group, *Group]{class: abi.ErrGroup}
	Infos       = Table[Info, *Info]{class: abi.ErrInfo}
	Ops         = Table[Op, *Op]{class: abi.ErrOp}
	Errhandlers = Table[Errhandler, *Errhandler]{class: abi.ErrArg}
	Requests    = Table[Request, *Request]{class: abi.ErrRequest, pooled: true}
	Messages    = Table[Message, *Message]{class: abi.ErrRequest}
	Wins        = Table[Win, *Win]{class: abi.ErrWin}
)

// open prepares the table, given its family in the constants and the name of its null handle.
func (t *Table[T, P]) open(family, null string) {
	t.family, t.null = family, native(null)
	t.slots.Store(new([]slot[P]))
}

// predefine gives an object the handle of a standard constant, if the library's ABI has it.
func (t *Table[T, P]) predefine(standard int, object P) P {
	object.header().standard = standard
	for _, constant := range library.Constants {
		if constant.Standard == standard && constant.Family == t.family {
			i := bucket(constant.Native)
			for t.fixed[i].object != nil {
				i++
			}
			t.fixed[i].native, t.fixed[i].object = constant.Native, object
			object.header().native = constant.Native
		}
	}
	return object
}

func bucket(native int) uint8 { return uint8(uint64(native) * 0x9e3779b97f4a7c15 >> 56) }

// Find returns the object of a handle, or nil.
func (t *Table[T, P]) Find(native int) P {
	if object := t.created(native); object != nil {
		return object
	}
	for i := bucket(native); ; i++ {
		if entry := &t.fixed[i]; entry.native == native || entry.object == nil {
			return entry.object
		}
	}
}

// created is Find for the handles that programs create.
func (t *Table[T, P]) created(native int) P {
	slots := *t.slots.Load()
	if i := bits.RotateLeft(uint(native-firstHandle), -1); i < uint(len(slots)) && slots[i].references > 0 { // even ones rotate out of range
		return slots[i].object
	}
	return nil
}

// Usual returns the object of nearly every predefined handle, or else nil. Unlike Find it is inlined.
func (t *Table[T, P]) Usual(native int) P {
	if entry := &t.fixed[bucket(native)]; entry.native == native {
		return entry.object
	}
	return nil
}

// In returns the object of a handle. If there is none it records an error, unless the handle is the
// null one and that is allowed.
func (t *Table[T, P]) In(err *error, native int, nullable bool) P {
	object := t.Find(native)
	if object == nil && (native != t.null || !nullable) {
		*err = t.invalid(native)
	}
	return object
}

func (t *Table[T, P]) invalid(native int) error {
	if native == t.null {
		return fail(t.class, "the handle is MPI_%s_NULL", strings.ToUpper(t.family))
	}
	return fail(t.class, "%#x is no MPI_%s, or it has been freed", native, t.family)
}

// retain returns an object's handle, which holds until release is called as often. nil gives the null handle.
func (t *Table[T, P]) retain(object P) int {
	if object == nil {
		return t.null
	}
	h := object.header()
	if h.predefined() || t.pooled {
		return h.native
	}
	t.lock()
	if h.native == 0 {
		index := t.vacancy()
		(*t.slots.Load())[index].object, h.native = object, firstHandle+2*index
	}
	t.slotOf(h).references++
	t.unlock()
	return h.native
}

// release undoes one retain.
func (t *Table[T, P]) release(object P) {
	h := object.header()
	if h.predefined() {
		return
	}
	t.lock()
	s := t.slotOf(h)
	if s.references--; s.references == 0 {
		t.vacant = append(t.vacant, (h.native-firstHandle)/2)
		s.object, h.native = nil, 0
	}
	t.unlock()
	if t.cached {
		library.State.epoch.Add(1)
	}
}

// take returns an object with one reference, and reuses one that was given to recycle if it can.
func (t *Table[T, P]) take() P {
	t.lock()
	index := t.vacancy()
	s := &(*t.slots.Load())[index]
	if s.object == nil {
		s.object = new(T)
		s.object.header().native = firstHandle + 2*index
	}
	s.references = 1
	object := s.object
	t.unlock()
	return object
}

// recycle ends the handle of an object that came from take.
func (t *Table[T, P]) recycle(h *handle) {
	t.lock()
	t.slotOf(h).references = 0
	t.vacant = append(t.vacant, (h.native-firstHandle)/2)
	t.unlock()
}

func (t *Table[T, P]) slotOf(h *handle) *slot[P] {
	return &(*t.slots.Load())[(h.native-firstHandle)/2]
}

func (t *Table[T, P]) vacancy() int {
	if len(t.vacant) == 0 {
		t.grow()
	}
	index := t.vacant[len(t.vacant)-1]
	t.vacant = t.vacant[:len(t.vacant)-1]
	return index
}

func (t *Table[T, P]) grow() {
	old := *t.slots.Load()
	if len(old) == maxHandles {
		abort(1, "the program holds more than 33 million handles of type MPI_"+t.family)
	}
	slots := make([]slot[P], min(2*len(old)+16, maxHandles))
	copy(slots, old)
	for index := len(slots) - 1; index >= len(old); index-- {
		t.vacant = append(t.vacant, index)
	}
	t.slots.Store(&slots)
}

func (t *Table[T, P]) lock() {
	if !t.serial {
		t.mutex.Lock()
	}
}

func (t *Table[T, P]) unlock() {
	if !t.serial {
		t.mutex.Unlock()
	}
}
