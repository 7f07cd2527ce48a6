package datatype

import "fmt"

// Order says which index of an array varies fastest in memory. Its values, and Distribution's,
// are those of MPI's standard ABI.
type Order int

// The orders.
const (
	RowMajor    Order = 12 // the last, as in C
	ColumnMajor Order = 15 // the first, as in Fortran
)

// Distribution says how a dimension is dealt out to processes.
type Distribution = int

// The distributions.
const (
	Undistributed Distribution = 16
	Block         Distribution = 17
	Cyclic        Distribution = 18
)

// DefaultBlock asks Darray for a distribution's usual block length.
const DefaultBlock = -1

// selection picks indices below size: from start on, a block of length in every period.
type selection struct{ size, start, length, period int }

// Subarray is the box with the given starts and lengths, in an array of the given sizes.
func Subarray(sizes, lengths, starts []int, order Order, old *Type) (*Type, error) {
	if len(lengths) != len(sizes) || len(starts) != len(sizes) {
		return nil, fmt.Errorf("%w: sizes, lengths and starts differ in number", ErrArgument)
	}
	selections := make([]selection, len(sizes))
	for d, size := range sizes {
		if size < 1 || lengths[d] < 0 || starts[d] < 0 || lengths[d] > size-starts[d] {
			return nil, fmt.Errorf("%w: %d elements from %d on do not fit in dimension %d, of size %d", ErrArgument, lengths[d], starts[d], d, size)
		}
		selections[d] = selection{size, starts[d], lengths[d], size}
	}
	return array(selections, order, old, record(CombinerSubarray, old,
		integers(len(sizes)), counts(sizes...), counts(lengths...), counts(starts...), integers(int(order))))
}

// Darray is rank's share of an array that is dealt out to a row-major grid of processes.
func Darray(processes, rank int, sizes []int, distributions []Distribution, blocks, grid []int, order Order, old *Type) (*Type, error) {
	if len(distributions) != len(sizes) || len(blocks) != len(sizes) || len(grid) != len(sizes) {
		return nil, fmt.Errorf("%w: sizes, distributions, blocks and grid differ in number", ErrArgument)
	}
	if rank < 0 || rank >= processes {
		return nil, fmt.Errorf("%w: rank %d of %d processes", ErrArgument, rank, processes)
	}
	selections := make([]selection, len(sizes))
	remaining := processes
	for d, size := range sizes {
		if grid[d] < 1 || remaining%grid[d] != 0 || d == len(sizes)-1 && remaining != grid[d] {
			return nil, fmt.Errorf("%w: the grid %v does not hold %d processes", ErrArgument, grid, processes)
		}
		remaining /= grid[d]
		var err error
		if selections[d], err = deal(size, distributions[d], blocks[d], grid[d], rank/remaining%grid[d]); err != nil {
			return nil, fmt.Errorf("%w: in dimension %d, %w", ErrArgument, d, err)
		}
	}
	return array(selections, order, old, record(CombinerDarray, old, integers(processes, rank, len(sizes)),
		counts(sizes...), integers(distributions...), integers(blocks...), integers(grid...), integers(int(order))))
}

// deal returns the indices that fall to one of several processes.
func deal(size int, distribution Distribution, block, processes, position int) (selection, error) {
	if size < 1 || size > limit {
		return selection{}, fmt.Errorf("the size is %d", size)
	}
	even := (size-1)/processes + 1
	switch {
	case distribution == Undistributed:
		return selection{size, 0, size, size}, nil
	case distribution != Block && distribution != Cyclic:
		return selection{}, fmt.Errorf("%d is not a distribution", distribution)
	case block == DefaultBlock && distribution == Block:
		block = even
	case block == DefaultBlock:
		block = 1
	case block < 1 || distribution == Block && block < even:
		return selection{}, fmt.Errorf("blocks of %d on %d processes do not cover %d elements", block, processes, size)
	}
	period, ok := product(block, processes)
	if !ok {
		return selection{}, fmt.Errorf("blocks of %d are too long", block)
	}
	return selection{size, min(position*block, size), block, period}, nil
}

// array wraps old in one dimension after another, starting with the one that varies fastest.
func array(selections []selection, order Order, old *Type, r recipe) (*Type, error) {
	if len(selections) == 0 {
		return nil, fmt.Errorf("%w: the array has no dimensions", ErrArgument)
	}
	if order != RowMajor && order != ColumnMajor {
		return nil, fmt.Errorf("%w: %d is not an array order", ErrArgument, order)
	}
	for d, s := range selections {
		if order == RowMajor {
			s = selections[len(selections)-1-d]
		}
		var b builder
		extent := old.Extent()
		periods := (s.size - s.start) / s.period
		tail := s.start + periods*s.period
		b.add(b.times(s.start, extent), periods, b.times(s.period, extent), s.length, old)
		b.add(b.times(tail, extent), 1, 0, min(s.length, s.size-tail), old)
		b.resize(0, b.times(s.size, extent))
		var err error
		if old, err = b.finish(r); err != nil {
			return nil, err
		}
	}
	return old, nil
}
