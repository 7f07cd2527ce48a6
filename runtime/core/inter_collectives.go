package core

import (
	"context"
	"slices"

	"github.com/gorun-mpi/gorun/collectives"
	"github.com/gorun-mpi/gorun/collectives/reduce"
	"github.com/gorun-mpi/gorun/runtime/engine"
)

// Root is what the root of a call on an intercommunicator passes as the root. The rest of its group
// pass NoRank, and the other group pass its rank.
const Root = -4

// Data that every rank of a group needs or gives goes through the group's leader, so that the
// algorithms within a group do the work. Blocks of different lengths go straight to their ranks.

func (in *Inter) send(ctx context.Context, src engine.Buffer, to int) error {
	return in.both.Send(ctx, src, in.theirs+to, 0, engine.Standard)
}

func (in *Inter) recv(ctx context.Context, dst engine.Buffer, from int) error {
	_, err := in.both.Recv(ctx, dst, in.theirs+from, 0)
	return err
}

// leadersSwap, on each group's leader, sends src to the other and fills dst.
func (in *Inter) leadersSwap(ctx context.Context, dst, src engine.Buffer) error {
	if !in.isLeader {
		return nil
	}
	_, err := in.both.Sendrecv(ctx, dst, in.theirs, 0, src, in.theirs, 0)
	return err
}

// leaderSend, on the leader, sends src to a rank of the other group.
func (in *Inter) leaderSend(ctx context.Context, src engine.Buffer, to int) error {
	if !in.isLeader {
		return nil
	}
	return in.send(ctx, src, to)
}

// leaderRecv, on the leader, fills dst from a rank of the other group.
func (in *Inter) leaderRecv(ctx context.Context, dst engine.Buffer, from int) error {
	if !in.isLeader {
		return nil
	}
	return in.recv(ctx, dst, from)
}

// leaderBuffer returns size bytes on the leader, and nothing elsewhere.
func (in *Inter) leaderBuffer(size int) engine.Buffer {
	if !in.isLeader {
		size = 0
	}
	return engine.Buffer{Bytes: make([]byte, size)}
}

// rooted runs this rank's part of a call that has a root.
func (in *Inter) rooted(op string, root int, atRoot, across func() error) error {
	switch err := in.comm.checkRank(root); {
	case root == Root:
		return atRoot()
	case root == NoRank:
		return nil
	case err != nil:
		return in.comm.Fail(op, root, NoTag, err)
	}
	return across()
}

// Barrier returns once every rank of both groups has entered it.
func (in *Inter) Barrier(ctx context.Context) error { return in.both.Barrier(ctx) }

// Bcast copies the root's buffer to the other group.
func (in *Inter) Bcast(ctx context.Context, buffer engine.Buffer, root int) error {
	return in.rooted("Bcast", root, func() error { return in.send(ctx, buffer, 0) }, func() error {
		if err := in.leaderRecv(ctx, buffer, root); err != nil {
			return err
		}
		return in.local.Bcast(ctx, buffer, 0)
	})
}

// Reduce gives the root the other group's reduction.
func (in *Inter) Reduce(ctx context.Context, dst, src engine.Buffer, op *reduce.Op, root int) error {
	return in.rooted("Reduce", root, func() error { return in.recv(ctx, dst, 0) }, func() error {
		result := in.leaderBuffer(src.Size())
		if err := in.local.Reduce(ctx, result, src, op, 0); err != nil {
			return err
		}
		return in.leaderSend(ctx, result, root)
	})
}

// Gather gives the root a block from each rank of the other group.
func (in *Inter) Gather(ctx context.Context, dst, src engine.Buffer, root int) error {
	return in.rooted("Gather", root, func() error { return in.recv(ctx, dst, 0) }, func() error {
		all := in.leaderBuffer(src.Size() * in.local.Size())
		if err := in.local.Gather(ctx, all, src, 0); err != nil {
			return err
		}
		return in.leaderSend(ctx, all, root)
	})
}

// Scatter gives each rank of the other group a block from the root.
func (in *Inter) Scatter(ctx context.Context, dst, src engine.Buffer, root int) error {
	return in.rooted("Scatter", root, func() error { return in.send(ctx, src, 0) }, func() error {
		all := in.leaderBuffer(dst.Size() * in.local.Size())
		if err := in.leaderRecv(ctx, all, root); err != nil {
			return err
		}
		return in.local.Scatter(ctx, dst, all, 0)
	})
}

// Gatherv is Gather with a buffer for each rank of the other group.
func (in *Inter) Gatherv(ctx context.Context, dst []engine.Buffer, src engine.Buffer, root int) error {
	return in.rooted("Gatherv", root,
		func() error { return eachRank(ctx, dst, in.recv) },
		func() error { return in.send(ctx, src, root) })
}

// Scatterv is Scatter with a buffer for each rank of the other group.
func (in *Inter) Scatterv(ctx context.Context, dst engine.Buffer, src []engine.Buffer, root int) error {
	return in.rooted("Scatterv", root,
		func() error { return eachRank(ctx, src, in.send) },
		func() error { return in.recv(ctx, dst, root) })
}

func eachRank(ctx context.Context, buffers []engine.Buffer, transfer func(context.Context, engine.Buffer, int) error) error {
	for rank, buffer := range buffers {
		if err := transfer(ctx, buffer, rank); err != nil {
			return err
		}
	}
	return nil
}

// reduceAcross fills theirs, on each leader, with the other group's reduction.
func (in *Inter) reduceAcross(ctx context.Context, theirs, src engine.Buffer, op *reduce.Op) error {
	ours := in.leaderBuffer(src.Size())
	if err := in.local.Reduce(ctx, ours, src, op, 0); err != nil {
		return err
	}
	return in.leadersSwap(ctx, theirs, ours)
}

// Allreduce gives every rank the other group's reduction.
func (in *Inter) Allreduce(ctx context.Context, dst, src engine.Buffer, op *reduce.Op) error {
	if err := in.reduceAcross(ctx, dst, src, op); err != nil {
		return err
	}
	return in.local.Bcast(ctx, dst, 0)
}

// ReduceScatter deals the other group's reduction out to this one, in equal blocks.
func (in *Inter) ReduceScatter(ctx context.Context, dst, src engine.Buffer, op *reduce.Op) error {
	return in.ReduceScatterv(ctx, dst, src, slices.Repeat([]int{dst.Size()}, in.local.Size()), op)
}

// ReduceScatterv is ReduceScatter with a size in bytes for each rank of this group.
func (in *Inter) ReduceScatterv(ctx context.Context, dst, src engine.Buffer, sizes []int, op *reduce.Op) error {
	theirs := in.leaderBuffer(src.Size())
	if err := in.reduceAcross(ctx, theirs, src, op); err != nil {
		return err
	}
	var blocks []engine.Buffer
	if in.isLeader {
		blocks = cutInto(theirs, sizes)
	}
	return in.local.Scatterv(ctx, dst, blocks, 0)
}

// Allgather gives every rank a block from each rank of the other group.
func (in *Inter) Allgather(ctx context.Context, dst, src engine.Buffer) error {
	ours := in.leaderBuffer(src.Size() * in.local.Size())
	if err := in.local.Gather(ctx, ours, src, 0); err != nil {
		return err
	}
	if err := in.leadersSwap(ctx, dst, ours); err != nil {
		return err
	}
	return in.local.Bcast(ctx, dst, 0)
}

// Allgatherv is Allgather with a buffer for each rank of the other group.
func (in *Inter) Allgatherv(ctx context.Context, dst []engine.Buffer, src engine.Buffer) error {
	return in.Alltoallv(ctx, dst, slices.Repeat([]engine.Buffer{src}, len(dst)))
}

// Alltoall exchanges a block with each rank of the other group.
func (in *Inter) Alltoall(ctx context.Context, dst, src engine.Buffer) error {
	ranks := len(in.comm.remote)
	return in.Alltoallv(ctx,
		cutInto(dst, slices.Repeat([]int{dst.Size() / ranks}, ranks)),
		cutInto(src, slices.Repeat([]int{src.Size() / ranks}, ranks)))
}

// Alltoallv is Alltoall with buffers for each rank of the other group.
func (in *Inter) Alltoallv(ctx context.Context, dst, src []engine.Buffer) error {
	allDst, allSrc := make([]engine.Buffer, in.both.Size()), make([]engine.Buffer, in.both.Size())
	copy(allDst[in.theirs:], dst)
	copy(allSrc[in.theirs:], src)
	return in.both.Alltoallv(ctx, allDst, allSrc)
}

// cutInto returns consecutive blocks of a buffer.
func cutInto(whole engine.Buffer, sizes []int) []engine.Buffer {
	blocks, rest := make([]engine.Buffer, len(sizes)), collectives.Bytes(whole.Bytes)
	if whole.Packer() != nil {
		rest = collectives.Packed(whole.Packer())
	}
	for i, size := range sizes {
		block := rest.Piece(0, size)
		if bytes, ok := block.Plain(); ok {
			blocks[i].Bytes = bytes
		} else {
			blocks[i] = engine.Packed(block)
		}
		rest = rest.Piece(size, rest.Size())
	}
	return blocks
}
