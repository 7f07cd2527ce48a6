package core

import (
	"context"
	"fmt"

	"github.com/gorun-mpi/gorun/collectives"
	"github.com/gorun-mpi/gorun/collectives/ledger"
	"github.com/gorun-mpi/gorun/runtime/engine"
)

// Barrier returns once every rank has entered it.
func (c *Comm) Barrier(ctx context.Context) error {
	team, err := c.join(ctx, ledger.Call{Kind: ledger.Barrier}, nil)
	if err != nil {
		return err
	}
	return c.leave(team.Barrier())
}

// Bcast gives every rank the root's data.
func (c *Comm) Bcast(ctx context.Context, buffer engine.Buffer, root int) error {
	data := viewOf(buffer)
	team, err := c.join(ctx, rooted(ledger.Bcast, data.Size(), root), refuseInPlace(buffer))
	if err != nil {
		return err
	}
	return c.leave(team.Bcast(data, root))
}

// Gather puts each rank's src in its block of the root's dst. The root's src may be InPlace.
func (c *Comm) Gather(ctx context.Context, dst, src engine.Buffer, root int) error {
	whole, own, fault := c.wholeAndOwn(dst, src, c.rank == root)
	team, err := c.join(ctx, rooted(ledger.Gather, own.Size(), root), fault)
	if err != nil {
		return err
	}
	return c.leave(team.Gather(whole, own, root))
}

// Scatter puts each block of the root's src in that rank's dst. The root's dst may be InPlace.
func (c *Comm) Scatter(ctx context.Context, dst, src engine.Buffer, root int) error {
	whole, own, fault := c.wholeAndOwn(src, dst, c.rank == root)
	team, err := c.join(ctx, rooted(ledger.Scatter, own.Size(), root), fault)
	if err != nil {
		return err
	}
	return c.leave(team.Scatter(own, whole, root))
}

// Allgather puts each rank's src, which may be InPlace, in its block of every rank's dst.
func (c *Comm) Allgather(ctx context.Context, dst, src engine.Buffer) error {
	whole, own, fault := c.wholeAndOwn(dst, src, true)
	team, err := c.join(ctx, ledger.Allgather.Of(own.Size()), fault)
	if err != nil {
		return err
	}
	return c.leave(team.Allgather(whole, own))
}

// Alltoall puts block j of rank i's src, which may be InPlace, in block i of rank j's dst.
func (c *Comm) Alltoall(ctx context.Context, dst, src engine.Buffer) error {
	out, in, fault := alike(dst, src)
	block := in.Size() / len(c.peers)
	if fault == nil && block*len(c.peers) != in.Size() {
		fault = c.notBlocks(in.Size())
	}
	team, err := c.join(ctx, ledger.Alltoall.Of(block), fault)
	if err != nil {
		return err
	}
	return c.leave(team.Alltoall(out, in))
}

// Gatherv is Gather into a buffer for each rank.
func (c *Comm) Gatherv(ctx context.Context, dst []engine.Buffer, src engine.Buffer, root int) error {
	own, fault := c.ownOf(dst, src, c.rank == root)
	team, err := c.join(ctx, rooted(ledger.Gatherv, 0, root), fault)
	if err != nil {
		return err
	}
	return c.leaveLists(team.Gatherv(c.listOf(0, dst), own, root))
}

// Scatterv is Scatter from a buffer for each rank.
func (c *Comm) Scatterv(ctx context.Context, dst engine.Buffer, src []engine.Buffer, root int) error {
	own, fault := c.ownOf(src, dst, c.rank == root)
	team, err := c.join(ctx, rooted(ledger.Scatterv, 0, root), fault)
	if err != nil {
		return err
	}
	return c.leaveLists(team.Scatterv(own, c.listOf(0, src), root))
}

// Allgatherv is Allgather into a buffer for each rank.
func (c *Comm) Allgatherv(ctx context.Context, dst []engine.Buffer, src engine.Buffer) error {
	own, fault := c.ownOf(dst, src, true)
	call := ledger.Call{Kind: ledger.Allgatherv}
	for _, block := range dst {
		call.Bytes += block.Size()
		call.Shape = ledger.Mix(call.Shape, uint64(block.Size())+1)
	}
	team, err := c.join(ctx, call, fault)
	if err != nil {
		return err
	}
	return c.leaveLists(team.Allgatherv(c.listOf(0, dst), own))
}

// Alltoallv is Alltoall between buffers for each rank. If src is nil, it works in place.
func (c *Comm) Alltoallv(ctx context.Context, dst, src []engine.Buffer) error {
	if src == nil {
		src = dst
	}
	fault := c.checkCount(len(src))
	if fault == nil {
		_, fault = c.ownOf(dst, src[c.rank], true)
	}
	team, err := c.join(ctx, ledger.Call{Kind: ledger.Alltoallv}, fault)
	if err != nil {
		return err
	}
	return c.leaveLists(team.Alltoallv(c.listOf(0, dst), c.listOf(1, src)))
}

// wholeAndOwn checks a buffer that has a block for each rank, if it matters here, against the one
// that has this rank's block.
func (c *Comm) wholeAndOwn(blocks, block engine.Buffer, matters bool) (whole, own collectives.Buffer, fault error) {
	if !matters {
		return whole, viewOf(block), refuseInPlace(block)
	}
	whole, own = viewOf(blocks), viewOf(block)
	if isInPlace(block) {
		length := whole.Size() / len(c.peers)
		if own = whole.Piece(c.rank*length, length); length*len(c.peers) != whole.Size() {
			return whole, own, c.notBlocks(whole.Size())
		}
	}
	switch {
	case whole.Size() != own.Size()*len(c.peers):
		fault = fmt.Errorf("%w: %d ranks with %d bytes each need %d, and the buffer has %d",
			ErrLength, len(c.peers), own.Size(), own.Size()*len(c.peers), whole.Size())
	case overlap(blocks.Bytes, block.Bytes) && !own.Same(whole.Piece(c.rank*own.Size(), own.Size())):
		fault = ErrOverlap
	}
	if isInPlace(blocks) {
		fault = errInPlace
	}
	return whole, own, fault
}

// ownOf is wholeAndOwn for a list of blocks.
func (c *Comm) ownOf(blocks []engine.Buffer, block engine.Buffer, matters bool) (collectives.Buffer, error) {
	if !matters {
		return viewOf(block), refuseInPlace(block)
	}
	if err := c.checkCount(len(blocks)); err != nil {
		return collectives.Buffer{}, err
	}
	_, own, fault := alike(blocks[c.rank], block)
	return own, fault
}
