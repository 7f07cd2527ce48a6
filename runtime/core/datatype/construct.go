package datatype

import "fmt"

// Contiguous is count items of old, one after another.
func Contiguous(count int, old *Type) (*Type, error) {
	var b builder
	b.add(0, count, old.Extent(), 1, old)
	return b.finish(record(CombinerContiguous, old, counts(count)))
}

// Vector is count blocks of length items, which start stride items apart.
func Vector(count, length, stride int, old *Type) (*Type, error) {
	var b builder
	b.add(0, count, b.times(stride, old.Extent()), length, old)
	return b.finish(record(CombinerVector, old, counts(count, length, stride)))
}

// Hvector is Vector with the stride in bytes.
func Hvector(count, length, stride int, old *Type) (*Type, error) {
	var b builder
	b.add(0, count, stride, length, old)
	return b.finish(record(CombinerHvector, old, counts(count, length), addresses(stride)))
}

// Indexed is blocks of the given lengths, at displacements that are counted in items.
func Indexed(lengths, displacements []int, old *Type) (*Type, error) {
	return indexed(lengths, displacements, old.Extent(), old,
		record(CombinerIndexed, old, counts(len(lengths)), counts(lengths...), counts(displacements...)))
}

// Hindexed is Indexed with the displacements in bytes.
func Hindexed(lengths, displacements []int, old *Type) (*Type, error) {
	return indexed(lengths, displacements, 1, old,
		record(CombinerHindexed, old, counts(len(lengths)), counts(lengths...), addresses(displacements...)))
}

func indexed(lengths, displacements []int, unit int, old *Type, r recipe) (*Type, error) {
	if len(lengths) != len(displacements) {
		return nil, fmt.Errorf("%w: %d lengths for %d displacements", ErrArgument, len(lengths), len(displacements))
	}
	var b builder
	for i, displacement := range displacements {
		if lengths[i] != 0 { // an empty block may be anywhere
			b.add(b.times(displacement, unit), 1, 0, lengths[i], old)
		}
	}
	return b.finish(r)
}

// IndexedBlock is Indexed with one length for all blocks.
func IndexedBlock(length int, displacements []int, old *Type) (*Type, error) {
	return indexedBlock(length, displacements, old.Extent(), old,
		record(CombinerIndexedBlock, old, counts(len(displacements), length), counts(displacements...)))
}

// HindexedBlock is IndexedBlock with the displacements in bytes.
func HindexedBlock(length int, displacements []int, old *Type) (*Type, error) {
	return indexedBlock(length, displacements, 1, old,
		record(CombinerHindexedBlock, old, counts(len(displacements), length), addresses(displacements...)))
}

func indexedBlock(length int, displacements []int, unit int, old *Type, r recipe) (*Type, error) {
	block, err := Vector(1, length, 0, old)
	if err != nil {
		return nil, err
	}
	var b builder
	for _, displacement := range displacements {
		b.add(b.times(displacement, unit), 1, 0, 1, block)
	}
	return b.finish(r)
}

// Struct is Hindexed with a type for each block.
func Struct(lengths, displacements []int, types []*Type) (*Type, error) {
	if len(lengths) != len(types) || len(displacements) != len(types) {
		return nil, fmt.Errorf("%w: %d lengths and %d displacements for %d types", ErrArgument, len(lengths), len(displacements), len(types))
	}
	var b builder
	for i, old := range types {
		b.add(displacements[i], 1, 0, lengths[i], old)
	}
	return b.finish(recipe{
		combiner:  CombinerStruct,
		types:     append([]*Type(nil), types...),
		arguments: []argument{counts(len(types)), counts(lengths...), addresses(displacements...)},
	})
}

// Resized is old with other bounds.
func Resized(old *Type, lowerBound, extent int) (*Type, error) {
	var b builder
	b.add(0, 1, 0, 1, old)
	b.resize(lowerBound, extent)
	return b.finish(record(CombinerResized, old, addresses(lowerBound, extent)))
}

// Dup is a derived type with old's shape, committed if old is.
func Dup(old *Type) *Type {
	dup := old.Clone()
	dup.recipe = record(CombinerDup, old)
	return dup
}
