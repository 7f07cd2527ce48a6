package mpi

import (
	"context"
	"fmt"
	"sync"

	"github.com/gorun-mpi/gorun/runtime/core"
	"github.com/gorun-mpi/gorun/runtime/engine"
)

// The causes that only collectives have, for errors.Is.
var (
	ErrMismatch = core.ErrMismatch // two ranks made different calls; the error shows both
	ErrBroken   = core.ErrBroken   // a collective has failed or was cancelled, and now all fail
	ErrBusy     = core.ErrBusy     // two goroutines made collective calls on one communicator at once
	ErrOverlap  = core.ErrOverlap  // dst and src share memory, and not as in a call that works in place
)

// Barrier returns once every rank has called it.
//
// Like every collective, it must be called by all ranks of c, in the same order as their other
// collectives on c, and by one goroutine at a time. If ctx ends while it waits, it fails on every
// rank that it keeps waiting, and so do all later collectives on c.
func Barrier(ctx context.Context, c *Comm) error { return c.core().Barrier(ctx) }

// Bcast copies the root's buf to every other rank's, which must be as long.
func Bcast[T any](ctx context.Context, c *Comm, buf []T, root int) error {
	buffer, err := bufferOf(buf)
	if err != nil {
		return c.refuse("Bcast", root, err)
	}
	return c.core().Bcast(ctx, buffer, root)
}

// Reduce combines the ranks' src, element by element, into the root's dst, which may be its src.
// The other ranks' dst is ignored.
func Reduce[T any](ctx context.Context, c *Comm, dst, src []T, op Op[T], root int) error {
	out, in, err := buffersOf(dst, src)
	if err != nil {
		return c.refuse("Reduce", root, err)
	}
	return c.core().Reduce(ctx, out, in, op.core(), root)
}

// Allreduce combines the ranks' src, element by element, into every rank's dst, which may be its
// src. All ranks get the same bits.
func Allreduce[T any](ctx context.Context, c *Comm, dst, src []T, op Op[T]) error {
	out, in, err := buffersOf(dst, src)
	if err != nil {
		return c.refuse("Allreduce", NoRank, err)
	}
	return c.core().Allreduce(ctx, out, in, op.core())
}

// ReduceScatter combines the ranks' src, which is c.Size() blocks as long as dst, and leaves block
// i of the result in rank i's dst. dst may be the start of src, or this rank's block of it; that
// block is then overwritten.
func ReduceScatter[T any](ctx context.Context, c *Comm, dst, src []T, op Op[T]) error {
	out, in, err := buffersOf(dst, src)
	if err != nil {
		return c.refuse("ReduceScatter", NoRank, err)
	}
	return c.core().ReduceScatter(ctx, out, in, op.core())
}

// Scan combines the src of ranks 0 to this one into dst, which may be src.
func Scan[T any](ctx context.Context, c *Comm, dst, src []T, op Op[T]) error {
	out, in, err := buffersOf(dst, src)
	if err != nil {
		return c.refuse("Scan", NoRank, err)
	}
	return c.core().Scan(ctx, out, in, op.core())
}

// Exscan combines the src of the ranks before this one into dst, which may be src.
// It leaves rank 0's dst as it is.
func Exscan[T any](ctx context.Context, c *Comm, dst, src []T, op Op[T]) error {
	out, in, err := buffersOf(dst, src)
	if err != nil {
		return c.refuse("Exscan", NoRank, err)
	}
	return c.core().Exscan(ctx, out, in, op.core())
}

// Gather puts the ranks' src one after another in the root's dst. The root's src may be its own
// block of dst. The other ranks' dst is ignored.
func Gather[T any](ctx context.Context, c *Comm, dst, src []T, root int) error {
	out, in, err := buffersOf(dst, src)
	if err != nil {
		return c.refuse("Gather", root, err)
	}
	return c.core().Gather(ctx, out, in, root)
}

// Allgather is a [Gather] to every rank.
func Allgather[T any](ctx context.Context, c *Comm, dst, src []T) error {
	out, in, err := buffersOf(dst, src)
	if err != nil {
		return c.refuse("Allgather", NoRank, err)
	}
	return c.core().Allgather(ctx, out, in)
}

// Scatter is the reverse of [Gather]: block i of the root's src goes to rank i's dst.
func Scatter[T any](ctx context.Context, c *Comm, dst, src []T, root int) error {
	out, in, err := buffersOf(dst, src)
	if err != nil {
		return c.refuse("Scatter", root, err)
	}
	return c.core().Scatter(ctx, out, in, root)
}

// Alltoall puts block j of rank i's src in block i of rank j's dst. Both are c.Size() blocks of one
// length, and dst may be src.
func Alltoall[T any](ctx context.Context, c *Comm, dst, src []T) error {
	out, in, err := buffersOf(dst, src)
	if err == nil && len(src)%c.Size() != 0 {
		err = fmt.Errorf("%w: %d elements do not divide among %d ranks", ErrLength, len(src), c.Size())
	}
	if err != nil {
		return c.refuse("Alltoall", NoRank, err)
	}
	return c.core().Alltoall(ctx, out, in)
}

// Gatherv is [Gather] for blocks of any lengths: rank i's src goes to the root's dst[i], which must
// be exactly as long.
func Gatherv[T any](ctx context.Context, c *Comm, dst [][]T, src []T, root int) error {
	in, err := bufferOf(src)
	if err != nil {
		return c.refuse("Gatherv", root, err)
	}
	out := listOf(dst)
	defer out.release()
	return c.core().Gatherv(ctx, out.buffers, in, root)
}

// Allgatherv is a [Gatherv] to every rank.
func Allgatherv[T any](ctx context.Context, c *Comm, dst [][]T, src []T) error {
	in, err := bufferOf(src)
	if err != nil {
		return c.refuse("Allgatherv", NoRank, err)
	}
	out := listOf(dst)
	defer out.release()
	return c.core().Allgatherv(ctx, out.buffers, in)
}

// Scatterv is the reverse of [Gatherv]: the root's src[i] goes to rank i's dst.
func Scatterv[T any](ctx context.Context, c *Comm, dst []T, src [][]T, root int) error {
	out, err := bufferOf(dst)
	if err != nil {
		return c.refuse("Scatterv", root, err)
	}
	in := listOf(src)
	defer in.release()
	return c.core().Scatterv(ctx, out, in.buffers, root)
}

// Alltoallv is [Alltoall] for blocks of any lengths: rank i's src[j] goes to rank j's dst[i], which
// must be exactly as long. dst may be src.
func Alltoallv[T any](ctx context.Context, c *Comm, dst, src [][]T) error {
	if _, err := bufferOf[T](nil); err != nil {
		return c.refuse("Alltoallv", NoRank, err)
	}
	out, in := listOf(dst), listOf(src)
	defer out.release()
	defer in.release()
	return c.core().Alltoallv(ctx, out.buffers, in.buffers)
}

func (c *Comm) refuse(op string, root int, cause error) error {
	return c.core().Fail(op, root, core.NoTag, cause)
}

func buffersOf[T any](dst, src []T) (out, in engine.Buffer, err error) {
	out, err = bufferOf(dst)
	return out, engine.Buffer{Bytes: bytesOf(src)}, err
}

// A bufferList is the blocks of a v form. It is never nil, which to core would mean "in place".
type bufferList struct{ buffers []engine.Buffer }

var bufferLists = sync.Pool{New: func() any { return &bufferList{[]engine.Buffer{}} }}

// listOf converts blocks whose type has been checked.
func listOf[T any](blocks [][]T) *bufferList {
	list := bufferLists.Get().(*bufferList)
	for _, block := range blocks {
		buffer, _ := bufferOf(block)
		list.buffers = append(list.buffers, buffer)
	}
	return list
}

func (l *bufferList) release() {
	clear(l.buffers)
	l.buffers = l.buffers[:0]
	bufferLists.Put(l)
}
