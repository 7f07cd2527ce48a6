package calls

import (
	"cmp"

	"github.com/gorun-mpi/gorun/bindings/c/abi"
	"github.com/gorun-mpi/gorun/runtime/core"
	"github.com/gorun-mpi/gorun/runtime/core/topology"
)

// TopoTest returns the kind of a communicator's topology, or MPI_UNDEFINED.
func TopoTest(c *Comm) (int, error) {
	switch c.topology.(type) {
	case *topology.Grid:
		return abi.Cart, nil
	case *topology.Graph:
		return abi.Graph, nil
	case *topology.Adjacency:
		return abi.DistGraph, nil
	}
	return abi.Undefined, nil
}

// topologyOf returns a communicator's topology, if it is of the kind that the call needs.
func topologyOf[T topology.Topology](c *Comm) (T, error) {
	t, ok := c.topology.(T)
	if !ok {
		return t, fail(abi.ErrTopology, "the communicator does not have the topology that this call needs")
	}
	return t, nil
}

// arranged returns a communicator of c's first size ranks, with a topology. Ranks are never reordered.
func (c *Comm) arranged(t topology.Topology, size int) (*Comm, error) {
	if c.isInter() {
		return nil, errInter
	}
	made, err := c.offspring(c.core.Create(c.core.Group()[:size], core.NoTag))
	if made != nil {
		made.topology = t
	}
	return made, err
}

// placeAmong returns the rank that this process would have in such a communicator.
func (c *Comm) placeAmong(size int) int {
	if c.core.Rank() >= size {
		return abi.Undefined
	}
	return c.core.Rank()
}

// fillUpTo stores as many values as there is room for.
func (a Ints) fillUpTo(room int, values []int) error {
	if room < 0 {
		return checkArray(a.Address, room)
	}
	return a.Fill(values[:min(room, len(values))])
}

func (a Ints) flags(n int) ([]bool, error) {
	values, err := a.Slice(n)
	flags := make([]bool, len(values))
	for i, value := range values {
		flags[i] = value != 0
	}
	return flags, err
}

func (c *Comm) checkRank(rank int) error { return c.core.Group().Check(rank) }

// DimsCreate fills in the zeros among a grid's lengths.
func DimsCreate(size, n int, lengths Ints) error {
	chosen, err := lengths.Slice(n)
	if err == nil {
		err = topology.Balance(size, chosen)
	}
	if err != nil {
		return err
	}
	return lengths.Fill(chosen)
}

func (c *Comm) readGrid(n int, lengths, periodic Ints) (*topology.Grid, error) {
	if n < 0 {
		return nil, fail(abi.ErrDims, "the grid has %d dimensions", n)
	}
	wraps, err := periodic.flags(n)
	sides := lengths.read(&err, n)
	if err != nil {
		return nil, err
	}
	return topology.NewGrid(sides, wraps, c.core.Size())
}

// CartCreate lays the first ranks out on a grid.
func CartCreate(c *Comm, n int, lengths, periodic Ints, _ bool) (*Comm, error) {
	grid, err := c.readGrid(n, lengths, periodic)
	if err != nil {
		return nil, err
	}
	return c.arranged(grid, grid.Size())
}

// CartMap returns the rank that CartCreate would give this process.
func CartMap(c *Comm, n int, lengths, periodic Ints) (int, error) {
	grid, err := c.readGrid(n, lengths, periodic)
	if err != nil {
		return 0, err
	}
	return c.placeAmong(grid.Size()), nil
}

// CartSub splits a grid into grids of fewer dimensions.
func CartSub(c *Comm, keep Ints) (*Comm, error) {
	grid, err := topologyOf[*topology.Grid](c)
	if err != nil {
		return nil, err
	}
	kept, err := keep.flags(len(grid.Lengths))
	if err != nil {
		return nil, err
	}
	slice, which := grid.Slice(c.core.Rank(), kept)
	made, err := CommSplit(c, which, 0)
	if made != nil {
		made.topology = slice
	}
	return made, err
}

// CartdimGet counts a grid's dimensions.
func CartdimGet(c *Comm) (int, error) {
	grid, err := topologyOf[*topology.Grid](c)
	if err != nil {
		return 0, err
	}
	return len(grid.Lengths), nil
}

// CartGet describes a grid, and this process's place on it.
func CartGet(c *Comm, room int, lengths, periodic, coordinates Ints) error {
	grid, err := topologyOf[*topology.Grid](c)
	if err != nil {
		return err
	}
	wraps := make([]int, len(grid.Periodic))
	for d := range wraps {
		wraps[d] = Truth(grid.Periodic[d])
	}
	return cmp.Or(lengths.fillUpTo(room, grid.Lengths), periodic.fillUpTo(room, wraps), CartCoords(c, c.core.Rank(), room, coordinates))
}

// CartRank returns who is at some coordinates.
func CartRank(c *Comm, coordinates Ints) (int, error) {
	grid, err := topologyOf[*topology.Grid](c)
	if err != nil {
		return 0, err
	}
	place, err := coordinates.Slice(len(grid.Lengths))
	if err != nil {
		return 0, err
	}
	if rank := grid.Rank(place); rank != topology.Nobody {
		return rank, nil
	}
	return 0, fail(abi.ErrArg, "%v is outside a grid of %v", place, grid.Lengths)
}

// CartCoords returns where a rank is.
func CartCoords(c *Comm, rank, room int, coordinates Ints) error {
	grid, err := topologyOf[*topology.Grid](c)
	if err = cmp.Or(err, c.checkRank(rank)); err != nil {
		return err
	}
	return coordinates.fillUpTo(room, grid.Coordinates(rank))
}

// CartShift returns who is a distance behind this process in one dimension, and who is as far ahead.
func CartShift(c *Comm, dimension, distance int) (behind, ahead int, err error) {
	grid, err := topologyOf[*topology.Grid](c)
	if err != nil {
		return 0, 0, err
	}
	if dimension < 0 || dimension >= len(grid.Lengths) {
		return 0, 0, fail(abi.ErrDims, "a grid of %v has no dimension %d", grid.Lengths, dimension)
	}
	behind, ahead = grid.Shift(c.core.Rank(), dimension, distance)
	return behind, ahead, nil
}
