package calls

import (
	"cmp"

	"github.com/gorun-mpi/gorun/bindings/c/abi"
	"github.com/gorun-mpi/gorun/runtime/core"
	"github.com/gorun-mpi/gorun/runtime/core/topology"
)

func (c *Comm) readGraph(nodes int, ends, edges Ints) (*topology.Graph, error) {
	if nodes > c.core.Size() {
		return nil, fail(abi.ErrArg, "the graph has %d nodes and the communicator %d ranks", nodes, c.core.Size())
	}
	index, err := ends.Slice(nodes)
	var targets []int
	if len(index) > 0 {
		targets = edges.read(&err, index[nodes-1])
	}
	if err != nil {
		return nil, err
	}
	return topology.NewGraph(index, targets)
}

// GraphCreate makes the first ranks the nodes of a graph.
func GraphCreate(c *Comm, nodes int, ends, edges Ints, _ bool) (*Comm, error) {
	graph, err := c.readGraph(nodes, ends, edges)
	if err != nil {
		return nil, err
	}
	return c.arranged(graph, nodes)
}

// GraphMap returns the rank that GraphCreate would give this process.
func GraphMap(c *Comm, nodes int, ends, edges Ints) (int, error) {
	_, err := c.readGraph(nodes, ends, edges)
	return c.placeAmong(nodes), err
}

// GraphdimsGet counts a graph's nodes and edges.
func GraphdimsGet(c *Comm) (nodes, edges int, err error) {
	graph, err := topologyOf[*topology.Graph](c)
	if err != nil {
		return 0, 0, err
	}
	return len(graph.Ends), len(graph.Edges), nil
}

// GraphGet returns what GraphCreate was given.
func GraphGet(c *Comm, maxEnds, maxEdges int, ends, edges Ints) error {
	graph, err := topologyOf[*topology.Graph](c)
	if err != nil {
		return err
	}
	return cmp.Or(ends.fillUpTo(maxEnds, graph.Ends), edges.fillUpTo(maxEdges, graph.Edges))
}

func (c *Comm) graphNeighbors(rank int) ([]int, error) {
	graph, err := topologyOf[*topology.Graph](c)
	if err = cmp.Or(err, c.checkRank(rank)); err != nil {
		return nil, err
	}
	neighbors, _ := graph.Neighbors(rank)
	return neighbors, nil
}

// GraphNeighborsCount counts a rank's neighbours.
func GraphNeighborsCount(c *Comm, rank int) (int, error) {
	neighbors, err := c.graphNeighbors(rank)
	return len(neighbors), err
}

// GraphNeighbors lists a rank's neighbours.
func GraphNeighbors(c *Comm, rank, room int, result Ints) error {
	neighbors, err := c.graphNeighbors(rank)
	return cmp.Or(err, result.fillUpTo(room, neighbors))
}

func (a Ints) unweighted() bool { return a.Address == Address(native("MPI_UNWEIGHTED")) }

// weightless reports whether an array of weights is one of the two constants that stand for none.
func (a Ints) weightless() bool {
	return a.unweighted() || a.Address == Address(native("MPI_WEIGHTS_EMPTY"))
}

// readWeights is read, and gives zeros for MPI_UNWEIGHTED.
func (a Ints) readWeights(err *error, n int) []int {
	if a.unweighted() {
		return make([]int, max(n, 0))
	}
	if a.weightless() {
		a.Address = 0
	}
	return a.read(err, n)
}

// DistGraphCreate makes a graph of which any rank may name any edges.
func DistGraphCreate(c *Comm, n int, sources, degrees, destinations, weights Ints, _ *Info, _ bool) (_ *Comm, err error) {
	from, fans := sources.read(&err, n), degrees.read(&err, n)
	total := 0
	for _, degree := range fans {
		total += NotNegative(&err, degree, "a degree")
	}
	if c.isInter() {
		err = errInter
	}
	if err != nil {
		return nil, err
	}
	to, costs := destinations.read(&err, total), weights.readWeights(&err, total)
	if err != nil {
		return nil, err
	}
	edges := make([]core.Edge, 0, total)
	for i, degree := range fans {
		for range degree {
			edges = append(edges, core.Edge{From: from[i], To: to[len(edges)], Weight: costs[len(edges)]})
		}
	}
	adjacency, err := c.core.Adjacency(host, edges, !weights.unweighted())
	if err != nil {
		return nil, err
	}
	return c.arranged(adjacency, c.core.Size())
}

// DistGraphCreateAdjacent makes a graph of which each rank names its own edges.
func DistGraphCreateAdjacent(c *Comm, in int, sources, sourceWeights Ints, out int, destinations, destinationWeights Ints,
	_ *Info, _ bool,
) (_ *Comm, err error) {
	adjacency := &topology.Adjacency{
		Sources: sources.read(&err, in), SourceWeights: sourceWeights.readWeights(&err, in),
		Destinations: destinations.read(&err, out), DestinationWeights: destinationWeights.readWeights(&err, out),
		Weighted: !sourceWeights.unweighted() || !destinationWeights.unweighted(),
	}
	if err = cmp.Or(err, adjacency.Check(c.core.Size())); err != nil {
		return nil, err
	}
	return c.arranged(adjacency, c.core.Size())
}

// DistGraphNeighborsCount counts this process's edges.
func DistGraphNeighborsCount(c *Comm) (in, out int, weighted bool, err error) {
	a, err := topologyOf[*topology.Adjacency](c)
	if err != nil {
		return 0, 0, false, err
	}
	return len(a.Sources), len(a.Destinations), a.Weighted, nil
}

// DistGraphNeighbors lists this process's edges.
func DistGraphNeighbors(c *Comm, maxIn int, sources, sourceWeights Ints, maxOut int, destinations, destinationWeights Ints) error {
	a, err := topologyOf[*topology.Adjacency](c)
	if err != nil {
		return err
	}
	err = cmp.Or(sources.fillUpTo(maxIn, a.Sources), destinations.fillUpTo(maxOut, a.Destinations))
	if a.Weighted && !sourceWeights.weightless() {
		err = cmp.Or(err, sourceWeights.fillUpTo(maxIn, a.SourceWeights))
	}
	if a.Weighted && !destinationWeights.weightless() {
		err = cmp.Or(err, destinationWeights.fillUpTo(maxOut, a.DestinationWeights))
	}
	return err
}
