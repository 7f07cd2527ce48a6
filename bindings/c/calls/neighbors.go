package calls

import (
	"cmp"
	"context"
	"slices"

	"github.com/gorun-mpi/gorun/runtime/core"
	"github.com/gorun-mpi/gorun/runtime/core/topology"
	"github.com/gorun-mpi/gorun/runtime/engine"
)

// blockList describes a buffer for each of n neighbours.
type blockList func(n int) ([]engine.Buffer, error)

func (c *Comm) neighborhood(send, recv blockList) (Collective, error) {
	t, err := topologyOf[topology.Topology](c)
	if err != nil {
		return Collective{}, err
	}
	sources, destinations := t.Neighbors(c.core.Rank())
	src, sendErr := send(len(destinations))
	dst, recvErr := recv(len(sources))
	return c.custom(func(ctx context.Context, on *core.Comm) error { return on.Neighbors(ctx, t, dst, src) }), cmp.Or(sendErr, recvErr)
}

func sameBlock(address Address, count int, t *Datatype) blockList {
	return func(n int) ([]engine.Buffer, error) {
		block, err := t.buffer(address, min(n, 1)*count)
		return slices.Repeat([]engine.Buffer{block}, n), err
	}
}

func equalBlocks(address Address, count int, t *Datatype) blockList {
	return func(n int) (blocks []engine.Buffer, err error) {
		blocks = make([]engine.Buffer, n)
		for i := 0; i < n && err == nil; i++ {
			blocks[i], err = bufferAt(t.core, address, i*count*t.core.Extent(), count)
		}
		return blocks, err
	}
}

func variedBlocks(address Address, counts, displacements Ints, t *Datatype) blockList {
	return func(n int) ([]engine.Buffer, error) { return blocksOf(address, counts, displacements, t, n) }
}

func typedBlocks(address Address, counts, displacements Ints, types DatatypeArray) blockList {
	return func(n int) ([]engine.Buffer, error) { return typedBlocksOf(address, counts, displacements, types, n) }
}

// NeighborAllgather sends one block to all destinations, and collects one from each source.
func NeighborAllgather(send Address, sendCount int, sendType *Datatype, recv Address, recvCount int, recvType *Datatype,
	c *Comm,
) (Collective, error) {
	return c.neighborhood(sameBlock(send, sendCount, sendType), equalBlocks(recv, recvCount, recvType))
}

// NeighborAllgatherv is NeighborAllgather with blocks of any length and place.
func NeighborAllgatherv(send Address, sendCount int, sendType *Datatype, recv Address, counts, displacements Ints, recvType *Datatype,
	c *Comm,
) (Collective, error) {
	return c.neighborhood(sameBlock(send, sendCount, sendType), variedBlocks(recv, counts, displacements, recvType))
}

// NeighborAlltoall sends a block to each destination, and collects one from each source.
func NeighborAlltoall(send Address, sendCount int, sendType *Datatype, recv Address, recvCount int, recvType *Datatype,
	c *Comm,
) (Collective, error) {
	return c.neighborhood(equalBlocks(send, sendCount, sendType), equalBlocks(recv, recvCount, recvType))
}

// NeighborAlltoallv is NeighborAlltoall with blocks of any length and place.
func NeighborAlltoallv(send Address, sendCounts, sendDisplacements Ints, sendType *Datatype,
	recv Address, recvCounts, recvDisplacements Ints, recvType *Datatype, c *Comm,
) (Collective, error) {
	return c.neighborhood(variedBlocks(send, sendCounts, sendDisplacements, sendType), variedBlocks(recv, recvCounts, recvDisplacements, recvType))
}

// NeighborAlltoallw is NeighborAlltoallv with a datatype for each block.
func NeighborAlltoallw(send Address, sendCounts, sendDisplacements Ints, sendTypes DatatypeArray,
	recv Address, recvCounts, recvDisplacements Ints, recvTypes DatatypeArray, c *Comm,
) (Collective, error) {
	return c.neighborhood(typedBlocks(send, sendCounts, sendDisplacements, sendTypes), typedBlocks(recv, recvCounts, recvDisplacements, recvTypes))
}
