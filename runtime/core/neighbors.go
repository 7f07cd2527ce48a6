package core

import (
	"cmp"
	"context"
	"slices"

	"github.com/gorun-mpi/gorun/runtime/core/topology"
	"github.com/gorun-mpi/gorun/runtime/engine"
)

// Neighbors fills one buffer from each of this rank's sources, and sends one to each of its
// destinations. Every neighbourhood collective is this call.
func (c *Comm) Neighbors(ctx context.Context, t topology.Topology, dst, src []engine.Buffer) error {
	if c.closed.Load() {
		return c.Fail("Neighbors", NoRank, NoTag, errCommClosed)
	}
	sources, destinations := t.Neighbors(c.rank)
	// Tag 0 belongs to the other collectives. In a short periodic dimension one rank is on both
	// sides, so there tags keep the two directions apart: what is sent ahead arrives from behind.
	_, isGrid := t.(*topology.Grid)
	envelope := func(source, direction int) engine.Envelope {
		if !isGrid {
			direction = 0
		}
		return engine.Envelope{Context: c.context | 1, Source: int32(source), Tag: int32(1 + direction)}
	}
	requests := make([]engine.Request, 0, len(sources)+len(destinations))
	for i, from := range sources {
		if from != topology.Nobody {
			requests = append(requests, c.rt.engine.Irecv(c.peers[from], envelope(from, i^1), dst[i]))
		}
	}
	for i, to := range destinations {
		if to != topology.Nobody {
			requests = append(requests, c.rt.engine.Isend(c.peers[to], envelope(c.rank, i), src[i], engine.Standard))
		}
	}
	var first error
	for _, request := range requests {
		_, err := request.Wait(ctx)
		first = cmp.Or(first, err)
	}
	return c.Fail("Neighbors", NoRank, NoTag, first)
}

// Edge is an edge of a distributed graph.
type Edge struct{ From, To, Weight int }

// Adjacency returns this rank's part of the graph that all ranks' edges make together.
func (c *Comm) Adjacency(ctx context.Context, edges []Edge, weighted bool) (*topology.Adjacency, error) {
	outgoing, sent, received := make([][]Edge, c.Size()), make([]int, c.Size()), make([]int, c.Size())
	for _, e := range edges {
		if err := cmp.Or(c.checkRank(e.From), c.checkRank(e.To)); err != nil {
			return nil, c.Fail("Adjacency", NoRank, NoTag, err)
		}
		outgoing[e.From] = append(outgoing[e.From], e)
		if e.To != e.From {
			outgoing[e.To] = append(outgoing[e.To], e)
		}
	}
	for rank := range outgoing {
		sent[rank] = len(outgoing[rank])
	}
	if err := c.Alltoall(ctx, plain(received), plain(sent)); err != nil {
		return nil, err
	}
	incoming, dst, src := make([][]Edge, c.Size()), make([]engine.Buffer, c.Size()), make([]engine.Buffer, c.Size())
	for rank := range incoming {
		incoming[rank] = make([]Edge, received[rank])
		dst[rank], src[rank] = plain(incoming[rank]), plain(outgoing[rank])
	}
	if err := c.Alltoallv(ctx, dst, src); err != nil {
		return nil, err
	}
	a := &topology.Adjacency{Weighted: weighted}
	for _, e := range slices.Concat(incoming...) {
		if e.To == c.rank {
			a.Sources, a.SourceWeights = append(a.Sources, e.From), append(a.SourceWeights, e.Weight)
		}
		if e.From == c.rank {
			a.Destinations, a.DestinationWeights = append(a.Destinations, e.To), append(a.DestinationWeights, e.Weight)
		}
	}
	return a, nil
}
