package gpu

import (
	"cmp"
	"context"
	"errors"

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

// exchange makes a call of core's with two buffers, which may be the same.
func exchange(comm *mpi.Comm, op string, peer, tag int, dst, src anyBuffer, call func(c *core.Comm, dst, src engine.Buffer) error) error {
	c := (*core.Comm)(comm)
	to, from := dst.bytes(), src.bytes()
	if to.resource == nil || from.resource == nil {
		return c.Fail(op, peer, tag, wrongArgument(op, "the buffer is nil"))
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
	err := call(c, engine.Buffer{Packer: in}, engine.Buffer{Packer: out})
	return cmp.Or(err, c.Fail(op, peer, tag, failure(op, errors.Join(in.finish(), out.finish()))))
}
