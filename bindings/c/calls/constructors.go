package calls

import (
	"errors"

	"github.com/gorun-mpi/gorun/runtime/core/datatype"
)

// The datatype constructors. Each one's last argument says whether C called its _c form.

// construct makes a type, unless reading the arguments has failed.
func construct(unread error, large bool, constructor func() (*datatype.Type, error)) (*Datatype, error) {
	if unread != nil {
		return nil, unread
	}
	t, err := constructor()
	if err != nil {
		return nil, err
	}
	if large {
		t.MarkLarge()
	}
	return &Datatype{core: t}, nil
}

// read is Slice for calls with several arrays: it records a failure, so that they can check once.
func (a Ints) read(err *error, n int) []int {
	values, failure := a.Slice(n)
	if failure != nil {
		*err = failure
	}
	return values
}

// TypeContiguous is items one after another.
func TypeContiguous(count int, old *Datatype, large bool) (*Datatype, error) {
	return construct(nil, large, func() (*datatype.Type, error) { return datatype.Contiguous(count, old.core) })
}

// TypeVector is evenly spaced blocks.
func TypeVector(count, length, stride int, old *Datatype, large bool) (*Datatype, error) {
	return construct(nil, large, func() (*datatype.Type, error) { return datatype.Vector(count, length, stride, old.core) })
}

// TypeCreateHvector is TypeVector with the stride in bytes.
func TypeCreateHvector(count, length, stride int, old *Datatype, large bool) (*Datatype, error) {
	return construct(nil, large, func() (*datatype.Type, error) { return datatype.Hvector(count, length, stride, old.core) })
}

// TypeIndexed is blocks of any length and place.
func TypeIndexed(n int, lengths, displacements Ints, old *Datatype, large bool) (_ *Datatype, err error) {
	l, d := lengths.read(&err, n), displacements.read(&err, n)
	return construct(err, large, func() (*datatype.Type, error) { return datatype.Indexed(l, d, old.core) })
}

// TypeCreateHindexed is TypeIndexed with the displacements in bytes.
func TypeCreateHindexed(n int, lengths, displacements Ints, old *Datatype, large bool) (_ *Datatype, err error) {
	l, d := lengths.read(&err, n), displacements.read(&err, n)
	return construct(err, large, func() (*datatype.Type, error) { return datatype.Hindexed(l, d, old.core) })
}

// TypeCreateIndexedBlock is TypeIndexed with one length.
func TypeCreateIndexedBlock(n, length int, displacements Ints, old *Datatype, large bool) (*Datatype, error) {
	d, err := displacements.Slice(n)
	return construct(err, large, func() (*datatype.Type, error) { return datatype.IndexedBlock(length, d, old.core) })
}

// TypeCreateHindexedBlock is TypeCreateHindexed with one length.
func TypeCreateHindexedBlock(n, length int, displacements Ints, old *Datatype, large bool) (*Datatype, error) {
	d, err := displacements.Slice(n)
	return construct(err, large, func() (*datatype.Type, error) { return datatype.HindexedBlock(length, d, old.core) })
}

// TypeCreateStruct is TypeCreateHindexed with a type for each block.
func TypeCreateStruct(n int, lengths, displacements Ints, handles DatatypeArray, large bool) (*Datatype, error) {
	objects, err := handles.Slice(n, false)
	l, d := lengths.read(&err, n), displacements.read(&err, n)
	return construct(err, large, func() (*datatype.Type, error) {
		types := make([]*datatype.Type, n)
		for i, object := range objects {
			types[i] = object.core
		}
		return datatype.Struct(l, d, types)
	})
}

// TypeCreateSubarray is a box within an array.
func TypeCreateSubarray(n int, sizes, lengths, starts Ints, order int, old *Datatype, large bool) (_ *Datatype, err error) {
	whole, part, corner := sizes.read(&err, n), lengths.read(&err, n), starts.read(&err, n)
	return construct(err, large, func() (*datatype.Type, error) {
		return datatype.Subarray(whole, part, corner, datatype.Order(order), old.core)
	})
}

// TypeCreateDarray is one process's share of an array.
func TypeCreateDarray(processes, rank, n int, sizes, distributions, blocks, grid Ints, order int, old *Datatype, large bool,
) (_ *Datatype, err error) {
	whole, how, lengths, places := sizes.read(&err, n), distributions.read(&err, n), blocks.read(&err, n), grid.read(&err, n)
	for d, length := range lengths {
		if length == native("MPI_DISTRIBUTE_DFLT_DARG") {
			lengths[d] = datatype.DefaultBlock
		}
	}
	return construct(err, large, func() (*datatype.Type, error) {
		return datatype.Darray(processes, rank, whole, how, lengths, places, datatype.Order(order), old.core)
	})
}

// TypeCreateResized is a type with other bounds.
func TypeCreateResized(old *Datatype, lower, extent int, large bool) (*Datatype, error) {
	return construct(nil, large, func() (*datatype.Type, error) { return datatype.Resized(old.core, lower, extent) })
}

// TypeDup copies a type with the attributes that ask for it.
func TypeDup(old *Datatype, made DatatypeArray) error { return made.produce(old.duplicate) }

func (t *Datatype) duplicate() (*Datatype, error) {
	dup := &Datatype{core: datatype.Dup(t.core)}
	if err := t.core.Attributes.CopyTo(t.owner(), &dup.core.Attributes); err != nil {
		Datatypes.retain(dup) // for the callbacks that delete what has been copied
		defer Datatypes.release(dup)
		return nil, errors.Join(err, TypeFree(dup))
	}
	return dup, nil
}

// TypeCreateF90Integer returns Fortran's integer of a decimal range.
func TypeCreateF90Integer(exponent int) (*Datatype, error) {
	return fortranKind(datatype.CombinerF90Integer, 0, exponent)
}

// TypeCreateF90Real returns Fortran's real of a decimal precision and range.
func TypeCreateF90Real(digits, exponent int) (*Datatype, error) {
	return fortranKind(datatype.CombinerF90Real, digits, exponent)
}

// TypeCreateF90Complex returns Fortran's complex of a decimal precision and range.
func TypeCreateF90Complex(digits, exponent int) (*Datatype, error) {
	return fortranKind(datatype.CombinerF90Complex, digits, exponent)
}

func fortranKind(combiner datatype.Combiner, digits, exponent int) (*Datatype, error) {
	t, err := datatype.FortranKind(combiner, digits, exponent)
	if err != nil {
		return nil, err
	}
	return datatypeOf(t), nil
}
