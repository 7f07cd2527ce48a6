// Package topology says which ranks of a communicator are neighbours: on a grid, in a graph that
// every rank knows, or in a graph of which each knows its own edges. A topology never changes.
// It is not part of the public API.
package topology

import (
	"errors"
	"fmt"
	"slices"
)

// The causes of this package's errors.
var (
	ErrDimensions = errors.New("invalid dimensions")
	ErrTopology   = errors.New("invalid topology")
	ErrOutside    = errors.New("outside the topology")
)

// Nobody is the neighbour beyond the edge of a grid.
const Nobody = -3

// Topology is a Grid, a Graph or an Adjacency.
type Topology interface {
	// Neighbors lists whom a rank hears from and whom it sends to. The caller changes neither list.
	Neighbors(rank int) (sources, destinations []int)
}

// Graph is MPI's graph topology: rank r's neighbours are the Edges up to Ends[r].
type Graph struct{ Ends, Edges []int }

// NewGraph checks a graph, and keeps the slices.
func NewGraph(ends, edges []int) (*Graph, error) {
	if bounds := slices.Concat([]int{0}, ends); !slices.IsSorted(bounds) || bounds[len(ends)] != len(edges) {
		return nil, fmt.Errorf("%w: the index must rise from 0 to the number of edges", ErrTopology)
	}
	return &Graph{ends, edges}, checkRanks(edges, len(ends))
}

// Neighbors implements Topology.
func (g *Graph) Neighbors(rank int) (sources, destinations []int) {
	neighbors := g.Edges[:g.Ends[rank]]
	if rank > 0 {
		neighbors = neighbors[g.Ends[rank-1]:]
	}
	return neighbors, neighbors
}

// Adjacency is one rank's part of MPI's distributed graph topology.
type Adjacency struct {
	Sources, Destinations             []int
	SourceWeights, DestinationWeights []int // meaningless unless Weighted
	Weighted                          bool
}

// Check returns an error unless all neighbours are among size ranks.
func (a *Adjacency) Check(size int) error {
	return checkRanks(slices.Concat(a.Sources, a.Destinations), size)
}

// Neighbors implements Topology, for the one rank.
func (a *Adjacency) Neighbors(int) (sources, destinations []int) { return a.Sources, a.Destinations }

func checkRanks(ranks []int, size int) error {
	for _, rank := range ranks {
		if rank < 0 || rank >= size {
			return fmt.Errorf("%w: an edge ends at %d, and there are %d ranks", ErrOutside, rank, size)
		}
	}
	return nil
}
