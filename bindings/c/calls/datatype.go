package calls

import (
	"cmp"
	"fmt"
	"strings"
	"sync"

	"github.com/gorun-mpi/gorun/bindings/c/abi"
	"github.com/gorun-mpi/gorun/runtime/core/datatype"
	"github.com/gorun-mpi/gorun/runtime/engine"
)

// Datatype is a datatype.
type Datatype struct {
	handle
	core *datatype.Type
}

// permanentTypes holds the one Datatype of each predefined *datatype.Type.
var permanentTypes sync.Map

func predefineDatatypes() {
	Datatypes.open("Datatype", "MPI_DATATYPE_NULL")
	for _, constant := range constantsOf("Datatype") {
		if named := datatype.Named(constant.Name); named != nil {
			permanentTypes.Store(named, Datatypes.predefine(constant.Standard, &Datatype{core: named}))
		}
	}
}

// datatypeOf returns a predefined type's own object, and a copy of any other for the program to free.
func datatypeOf(t *datatype.Type) *Datatype {
	if !t.Predefined() {
		return &Datatype{core: t.Clone()}
	}
	permanent, _ := permanentTypes.LoadOrStore(t, &Datatype{core: t})
	return permanent.(*Datatype)
}

// namedDatatype returns a type that the library's ABI has a name for, or nil.
func namedDatatype(name string) *Datatype {
	if permanent, ok := permanentTypes.Load(datatype.Named(name)); ok {
		return permanent.(*Datatype)
	}
	return nil
}

// buffer describes count items at an address.
func (t *Datatype) buffer(address Address, count int) (engine.Buffer, error) {
	return bufferAt(t.core, address, 0, count)
}

// TypeCommit allows a type to describe buffers.
func TypeCommit(handle DatatypeArray) error {
	types, err := handle.Slice(1, false)
	if err == nil {
		types[0].core.Commit()
	}
	return err
}

// TypeFree deletes a type's attributes. Requests and other types that use it keep it alive.
func TypeFree(t *Datatype) error {
	if t.core.Predefined() {
		return fail(abi.ErrType, "a predefined datatype cannot be freed")
	}
	return t.core.Attributes.Clear(t.owner())
}

// TypeSize returns the bytes of data in an item.
func TypeSize(t *Datatype) (int, error) { return t.core.Size(), nil }

// TypeGetExtent returns the lower bound and the extent.
func TypeGetExtent(t *Datatype) (lower, extent int, err error) {
	return t.core.LowerBound(), t.core.Extent(), nil
}

// TypeGetTrueExtent returns where the data itself starts, and how far it reaches.
func TypeGetTrueExtent(t *Datatype) (lower, extent int, err error) {
	lower, extent = t.core.Span(1)
	return lower, extent, nil
}

// TypeExtent returns the extent.
func TypeExtent(t *Datatype) (int, error) { return t.core.Extent(), nil }

// TypeLb returns the lower bound.
func TypeLb(t *Datatype) (int, error) { return t.core.LowerBound(), nil }

// TypeUb returns the upper bound.
func TypeUb(t *Datatype) (int, error) { return t.core.LowerBound() + t.core.Extent(), nil }

// TypeSetName names a type.
func TypeSetName(t *Datatype, name string) error {
	t.core.Name = strings.TrimRight(name, " ")
	return nil
}

// TypeGetName returns a type's name.
func TypeGetName(t *Datatype, name Text) (int, error) { return name.putName(t.core.Name) }

// TypeMatchSize returns Fortran's type of a class and size.
func TypeMatchSize(class, size int) (*Datatype, error) {
	prefix := map[int]string{abi.TypeclassInteger: "MPI_INTEGER", abi.TypeclassReal: "MPI_REAL", abi.TypeclassComplex: "MPI_COMPLEX"}
	if t := namedDatatype(fmt.Sprint(prefix[class], size)); t != nil {
		return t, nil
	}
	return nil, fail(abi.ErrArg, "no datatype of that class has %d bytes", size)
}

// TypeGetValueIndex returns the type of a pair for MPI_MINLOC, if there is one.
func TypeGetValueIndex(value, index *Datatype) (*Datatype, error) {
	return namedDatatype(datatype.PairName(value.core, index.core)), nil
}

var errLargeContents = fail(abi.ErrType, "the datatype was made with large counts, so it needs the _c form of this call")

// TypeGetEnvelope is TypeGetEnvelopeC for a type that was made without large counts.
func TypeGetEnvelope(t *Datatype) (integers, addresses, types, combiner int, err error) {
	integers, addresses, counts, types, combiner, err := TypeGetEnvelopeC(t)
	if counts > 0 {
		err = errLargeContents
	}
	return integers, addresses, types, combiner, err
}

// TypeGetEnvelopeC returns which constructor made a type, and how many arguments of each kind it had.
func TypeGetEnvelopeC(t *Datatype) (integers, addresses, counts, types, combiner int, err error) {
	c := t.core.Contents()
	return len(c.Integers), len(c.Addresses), len(c.LargeCounts), len(c.Types), int(c.Combiner), nil
}

// TypeGetContents is TypeGetContentsC for a type that was made without large counts.
func TypeGetContents(t *Datatype, maxIntegers, maxAddresses, maxTypes int, integers, addresses Ints, types DatatypeArray) error {
	if len(t.core.Contents().LargeCounts) > 0 {
		return errLargeContents
	}
	return TypeGetContentsC(t, maxIntegers, maxAddresses, 0, maxTypes, integers, addresses, Ints{}, types)
}

// TypeGetContentsC returns the arguments of the constructor that made a type.
func TypeGetContentsC(t *Datatype, maxIntegers, maxAddresses, maxCounts, maxTypes int,
	integers, addresses, counts Ints, types DatatypeArray,
) error {
	c := t.core.Contents()
	switch {
	case c.Combiner == datatype.CombinerNamed:
		return fail(abi.ErrType, "a named datatype has no contents")
	case len(c.Integers) > maxIntegers || len(c.Addresses) > maxAddresses || len(c.LargeCounts) > maxCounts || len(c.Types) > maxTypes:
		return fail(abi.ErrArg, "an array is shorter than MPI_Type_get_envelope asks for")
	}
	translateContents(c)
	err := cmp.Or(integers.Fill(c.Integers), addresses.Fill(c.Addresses), counts.Fill(c.LargeCounts), checkArray(types.Address, len(c.Types)))
	for i := 0; i < len(c.Types) && err == nil; i++ {
		types.Set(i, datatypeOf(c.Types[i]))
	}
	return err
}

// translateContents gives the constants among an array type's integers the library's values.
// Those end with the order, and in a darray with distributions, blocks, grid and order.
func translateContents(c datatype.Contents) {
	if c.Combiner != datatype.CombinerSubarray && c.Combiner != datatype.CombinerDarray {
		return
	}
	last := len(c.Integers) - 1
	c.Integers[last] = Orders.Native(c.Integers[last])
	if c.Combiner == datatype.CombinerDarray {
		n := c.Integers[2]
		distributions, blocks := c.Integers[last-3*n:], c.Integers[last-2*n:]
		for d := range n {
			if distributions[d] = Distributions.Native(distributions[d]); blocks[d] == datatype.DefaultBlock {
				blocks[d] = native("MPI_DISTRIBUTE_DFLT_DARG")
			}
		}
	}
}
