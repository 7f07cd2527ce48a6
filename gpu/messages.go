package gpu

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/gorun-mpi/gorun/collectives/reduce"
	"github.com/gorun-mpi/gorun/runtime/core"
	"github.com/gorun-mpi/gorun/runtime/engine"
	"github.com/gorun-mpi/gorun/runtime/mpi"
)

// Each call here is its namesake in package mpi, and can meet that on another rank.

// Send is [mpi.Send] from a device.
func Send[T any](ctx context.Context, c *mpi.Comm, src *Buffer[T], to, tag int) error {
	return exchange(c, "Send", to, tag, src, src, func(c *core.Comm, _, src engine.Buffer) error {
		return c.Send(ctx, src, to, tag, engine.Standard)
	})
}

// Recv is [mpi.Recv] into a device.
func Recv[T any](ctx context.Context, c *mpi.Comm, dst *Buffer[T], from, tag int) (status mpi.Status, err error) {
	width := int(dst.element().Size())
	err = exchange(c, "Recv", from, tag, dst, dst, func(c *core.Comm, dst, _ engine.Buffer) error {
		s, err := c.Recv(ctx, dst, from, tag)
		status.Source, status.Tag = s.Source, s.Tag
		status.Count, err = c.InElements(s, width, err)
		return err
	})
	return status, err
}

// Bcast is [mpi.Bcast] on a device.
func Bcast[T any](ctx context.Context, c *mpi.Comm, buf *Buffer[T], root int) error {
	return exchange(c, "Bcast", root, core.NoTag, buf, buf, func(c *core.Comm, buf, _ engine.Buffer) error {
		return c.Bcast(ctx, buf, root)
	})
}

// Allreduce is [mpi.Allreduce] on a device. dst may be src. The host does the arithmetic.
func Allreduce[T any](ctx context.Context, c *mpi.Comm, dst, src *Buffer[T], op mpi.Op[T]) error {
	var reduction *reduce.Op
	if op != nil {
		reduction = (*reduce.Op)(op())
	}
	return exchange(c, "Allreduce", mpi.NoRank, core.NoTag, dst, src, func(c *core.Comm, dst, src engine.Buffer) error {
		return c.Allreduce(ctx, dst, src, reduction)
	})
}

// Allgather is [mpi.Allgather] on a device. src may be this rank's own block of dst.
func Allgather[T any](ctx context.Context, c *mpi.Comm, dst, src *Buffer[T]) error {
	whole, own := dst.bytes(), src.bytes()
	inPlace := whole.size == own.size*c.Size() && own == whole.cut(c.Rank()*own.size, (c.Rank()+1)*own.size)
	if inPlace {
		src = dst
	}
	return exchange(c, "Allgather", mpi.NoRank, core.NoTag, dst, src, func(c *core.Comm, dst, src engine.Buffer) error {
		if inPlace {
			src = core.InPlace
		}
		return c.Allgather(ctx, dst, src)
	})
}

// Alltoall is [mpi.Alltoall] on a device. dst may be src.
func Alltoall[T any](ctx context.Context, c *mpi.Comm, dst, src *Buffer[T]) error {
	return exchange(c, "Alltoall", mpi.NoRank, core.NoTag, dst, src, func(c *core.Comm, out, in engine.Buffer) error {
		if src.Len()%c.Size() != 0 {
			cause := fmt.Errorf("%w: %d elements do not divide among %d ranks", mpi.ErrLength, src.Len(), c.Size())
			return c.Fail("Alltoall", mpi.NoRank, core.NoTag, cause)
		}
		return c.Alltoall(ctx, out, in)
	})
}

// exchange makes a call of core's with two buffers, which may be the same.
func exchange(comm *mpi.Comm, op string, peer, tag int, dst, src anyBuffer, call func(c *core.Comm, dst, src engine.Buffer) error) error {
	c := (*core.Comm)(comm)
	to, from := dst.bytes(), src.bytes()
	if to.resource == nil || from.resource == nil {
		return c.Fail(op, peer, tag, wrongArgument(op, "the buffer is nil"))
	}
	if to != from && to.resource == from.resource && max(to.offset, from.offset) < min(to.offset+to.size, from.offset+from.size) {
		return c.Fail(op, peer, tag, mpi.ErrOverlap)
	}
	for _, s := range []span{to, from} {
		if err := s.use(); err != nil {
			return c.Fail(op, peer, tag, err)
		}
		defer s.done()
		// Waiting here for kernels, and not in Pack, lets the rank's other messages go on.
		if err := s.device.cl.Queue.Finish(); err != nil {
			return c.Fail(op, peer, tag, failure(op, err))
		}
	}
	in := newStage(to)
	out := in
	if from != to {
		out = newStage(from)
	}
	err := call(c, engine.Packed(in), engine.Packed(out))
	return cmp.Or(err, c.Fail(op, peer, tag, failure(op, errors.Join(in.finish(), out.finish()))))
}
