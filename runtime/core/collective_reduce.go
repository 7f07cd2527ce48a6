package core

import (
	"cmp"
	"context"
	"fmt"

	"github.com/gorun-mpi/gorun/collectives"
	"github.com/gorun-mpi/gorun/collectives/ledger"
	"github.com/gorun-mpi/gorun/collectives/reduce"
	"github.com/gorun-mpi/gorun/runtime/engine"
)

// Reduce combines the ranks' src into the root's dst. The root's src may be InPlace.
func (c *Comm) Reduce(ctx context.Context, dst, src engine.Buffer, op *reduce.Op, root int) error {
	if c.rank != root {
		dst = src // only so that the checks pass: the team leaves it alone
	}
	out, in, fault := alike(dst, src)
	call, fault := reduction(rooted(ledger.Reduce, in.Size(), root), op, fault)
	team, err := c.join(ctx, call, fault)
	if err != nil {
		return err
	}
	return c.leave(team.Reduce(out, in, op, root))
}

// Allreduce combines the ranks' src, which may be InPlace, into every rank's dst.
func (c *Comm) Allreduce(ctx context.Context, dst, src engine.Buffer, op *reduce.Op) error {
	out, in, fault := alike(dst, src)
	call, fault := reduction(ledger.Allreduce.Of(in.Size()), op, fault)
	team, err := c.join(ctx, call, fault)
	if err != nil {
		return err
	}
	return c.leave(team.Allreduce(out, in, op))
}

// Scan combines the src, which may be InPlace, of the ranks up to this one into dst.
func (c *Comm) Scan(ctx context.Context, dst, src engine.Buffer, op *reduce.Op) error {
	out, in, fault := alike(dst, src)
	call, fault := reduction(ledger.Scan.Of(in.Size()), op, fault)
	team, err := c.join(ctx, call, fault)
	if err != nil {
		return err
	}
	return c.leave(team.Scan(out, in, op))
}

// Exscan is Scan without the rank's own data. It leaves rank 0's dst alone, which may be empty.
func (c *Comm) Exscan(ctx context.Context, dst, src engine.Buffer, op *reduce.Op) error {
	if c.rank == 0 && dst.Size() == 0 && !isInPlace(src) {
		dst = src
	}
	out, in, fault := alike(dst, src)
	call, fault := reduction(ledger.Exscan.Of(in.Size()), op, fault)
	team, err := c.join(ctx, call, fault)
	if err != nil {
		return err
	}
	return c.leave(team.Exscan(out, in, op))
}

// ReduceScatter combines the ranks' src, and leaves block i of the result in rank i's dst.
// If src is InPlace, dst is the input, and the result goes to its start.
func (c *Comm) ReduceScatter(ctx context.Context, dst, src engine.Buffer, op *reduce.Op) error {
	length := dst.Size()
	if isInPlace(src) {
		length /= len(c.peers)
	}
	whole, out, aside, fault := scattering(dst, src, length*len(c.peers), length*c.rank, length)
	call, fault := reduction(ledger.ReduceScatter.Of(length), op, fault)
	team, err := c.join(ctx, call, fault)
	if err != nil {
		return err
	}
	if aside {
		return c.leave(team.ReduceScatterAside(out, collectives.Cut(whole, length), op))
	}
	return c.leave(team.ReduceScatter(out, collectives.Cut(whole, length), op))
}

// ReduceScatterv is ReduceScatter for blocks of the given lengths in bytes.
func (c *Comm) ReduceScatterv(ctx context.Context, dst, src engine.Buffer, sizes []int, op *reduce.Op) error {
	call := ledger.Call{Kind: ledger.ReduceScatterv}
	if err := c.checkCount(len(sizes)); err != nil {
		return c.failCall(call, err)
	}
	start := 0
	for rank, size := range sizes {
		if _, err := reduction(call.Kind.Of(size), op, nil); err != nil {
			return c.failCall(call, err)
		}
		if rank == c.rank {
			start = call.Bytes
		}
		call.Bytes += size
		call.Shape = ledger.Mix(call.Shape, uint64(size)+1)
	}
	whole, out, aside, fault := scattering(dst, src, call.Bytes, start, sizes[c.rank])
	call, fault = reduction(call, op, fault)
	team, err := c.join(ctx, call, fault)
	if err != nil {
		return err
	}
	blocks, at := &c.collective.lists[0], 0
	for _, size := range sizes {
		*blocks = append(*blocks, whole.Piece(at, size))
		at += size
	}
	if aside {
		return c.leaveLists(team.ReduceScatterAside(out, collectives.List(*blocks), op))
	}
	return c.leaveLists(team.ReduceScatter(out, collectives.List(*blocks), op))
}

// scattering checks the buffers of a ReduceScatter in which this rank's block has a start and a
// length. The result must be made aside when out is the start of the input and holds other ranks'
// blocks. Programs count on the rest of the input staying as it is.
func scattering(dst, src engine.Buffer, total, start, length int) (whole, out collectives.Buffer, aside bool, fault error) {
	whole, out = viewOf(src), viewOf(dst)
	if isInPlace(src) {
		whole, out = out, out.Piece(0, length)
	}
	switch block := whole.Piece(start, length); {
	case whole.Size() != total || out.Size() != length:
		fault = fmt.Errorf("%w: the input should have %d bytes and this rank's result %d, and they have %d and %d",
			ErrLength, total, length, whole.Size(), out.Size())
	case out.Same(whole):
		aside = start > 0
	case overlap(dst.Bytes, src.Bytes) && !out.Same(block):
		fault = ErrOverlap
	}
	return whole, out, aside, cmp.Or(refuseInPlace(dst), fault)
}

// reduction adds an operation to a call, and checks that the call's bytes are whole elements.
func reduction(call ledger.Call, op *reduce.Op, fault error) (ledger.Call, error) {
	if op == nil {
		return call, fmt.Errorf("%w: there is no operation", ErrType)
	}
	if call.Op = op.ID(); call.Op.Operator() == reduce.User {
		nature := uint64(op.Size()) << 1
		if op.Commutes() {
			nature++
		}
		call.Shape = ledger.Mix(call.Shape, nature)
	}
	if fault == nil && (call.Bytes < 0 || !divides(op.Size(), call.Bytes)) {
		fault = fmt.Errorf("%w: %d bytes are no whole number of %d-byte elements", ErrLength, call.Bytes, op.Size())
	}
	return call, fault
}

// divides spares the usual sizes a division.
func divides(size, bytes int) bool {
	if size&(size-1) == 0 {
		return bytes&(size-1) == 0
	}
	return bytes%size == 0
}
