package calls

// Handles is a C array of handles, whose length the call knows.
type Handles[T any, P object[T]] struct {
	Address
	table *Table[T, P]
}

// The arrays that calls take.
type (
	CommArray     = Handles[Comm, *Comm]
	DatatypeArray = Handles[Datatype, *Datatype]
	InfoArray     = Handles[Info, *Info]
	RequestArray  = Handles[Request, *Request]
	MessageArray  = Handles[Message, *Message]
)

// Array returns the array at an address.
func (t *Table[T, P]) Array(address int) Handles[T, P] { return Handles[T, P]{Address(address), t} }

func (a Handles[T, P]) native(i int) int {
	return a.plus(i * library.HandleSize).load(library.HandleSize)
}

func (a Handles[T, P]) setNative(i, native int) {
	a.plus(i*library.HandleSize).store(library.HandleSize, native)
}

// At returns the object of element i. It is nil for the null handle, if that is allowed.
func (a Handles[T, P]) At(i int, nullable bool) (object P, err error) {
	object = a.table.In(&err, a.native(i), nullable)
	return object, err
}

// Slice returns the objects of the first n elements.
func (a Handles[T, P]) Slice(n int, nullable bool) ([]P, error) {
	err := checkArray(a.Address, n)
	if err != nil {
		return nil, err
	}
	objects := make([]P, n)
	for i := range objects {
		objects[i] = a.table.In(&err, a.native(i), nullable)
	}
	return objects, err
}

// In returns the object of the first element, or records an error.
func (a Handles[T, P]) In(err *error) P {
	if a.Address == 0 {
		return nil
	}
	return a.table.In(err, a.native(0), false)
}

// Set gives the program a reference to an object, or the null handle for nil, in element i.
func (a Handles[T, P]) Set(i int, object P) { a.setNative(i, a.table.retain(object)) }

// Free takes back the reference in element i.
func (a Handles[T, P]) Free(i int, object P) {
	a.table.release(object)
	a.setNative(i, a.table.null)
}

// produce is for an out parameter that becomes the null handle if the call fails.
func (a Handles[T, P]) produce(create func() (P, error)) error {
	if err := checkArray(a.Address, 1); err != nil {
		return err
	}
	object, err := create()
	a.Set(0, object)
	return err
}
