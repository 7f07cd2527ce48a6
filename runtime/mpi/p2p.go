package mpi

import (
	"context"

	"github.com/gorun-mpi/gorun/runtime/core"
	"github.com/gorun-mpi/gorun/runtime/engine"
)

// Status describes a message that was received.
type Status struct {
	Source int
	Tag    int
	Count  int // the elements that were sent
}

// Send sends src to a rank, and returns once src may be changed. That may be before the message is
// received, or only then: two ranks that send to each other should use [Sendrecv] or [Isend].
func Send[T any](ctx context.Context, c *Comm, src []T, to, tag int) error {
	buffer, err := bufferOf(src)
	if err != nil {
		return c.core().Fail("Send", to, tag, err)
	}
	return c.core().Send(ctx, buffer, to, tag, engine.Standard)
}

// Recv receives a message into the start of dst. from may be AnySource, and tag AnyTag.
// A message that is longer than dst is an error.
func Recv[T any](ctx context.Context, c *Comm, dst []T, from, tag int) (Status, error) {
	buffer, err := bufferOf(dst)
	if err != nil {
		return Status{}, c.core().Fail("Recv", from, tag, err)
	}
	status, err := c.core().Recv(ctx, buffer, from, tag)
	return inElements(c.core(), status, widthOf[T](), err)
}

// Sendrecv receives into dst from one rank while it sends src to another, both with one tag.
// The two must not overlap.
func Sendrecv[T any](ctx context.Context, c *Comm, dst, src []T, from, to, tag int) (Status, error) {
	in, err := bufferOf(dst)
	if err != nil {
		return Status{}, c.core().Fail("Sendrecv", from, tag, err)
	}
	out, _ := bufferOf(src)
	status, err := c.core().Sendrecv(ctx, in, from, tag, out, to, tag)
	return inElements(c.core(), status, widthOf[T](), err)
}

// Isend starts a [Send]. src must stay as it is until the request's result has been returned.
func Isend[T any](c *Comm, src []T, to, tag int) Request {
	buffer, err := bufferOf(src)
	if err != nil {
		return Request{inner: c.core().Completed(c.core().Fail("Send", to, tag, err))}
	}
	return Request{inner: c.core().Isend(buffer, to, tag, engine.Standard)}
}

// Irecv starts a [Recv]. dst must be left alone until the request's result has been returned.
func Irecv[T any](c *Comm, dst []T, from, tag int) Request {
	buffer, err := bufferOf(dst)
	if err != nil {
		return Request{inner: c.core().Completed(c.core().Fail("Recv", from, tag, err))}
	}
	return Request{inner: c.core().Irecv(buffer, from, tag), width: widthOf[T]()}
}

// inElements restates a receive's result in elements of a width.
func inElements(c *core.Comm, s core.Status, width int, err error) (Status, error) {
	count, err := c.InElements(s, width, err)
	return Status{Source: s.Source, Tag: s.Tag, Count: count}, err
}

// Message is a message that [Probe] has claimed. Only [RecvMessage] can receive it.
type Message struct {
	Source int
	Tag    int
	Bytes  int // its length
	inner  *core.Message
}

// Probe waits for a message, to learn its length, source or tag before receiving it.
// It claims the message, so goroutines that probe at once never find the same one.
func Probe(ctx context.Context, c *Comm, from, tag int) (Message, error) {
	m, err := c.core().Probe(ctx, from, tag)
	if err != nil {
		return Message{}, err
	}
	return Message{Source: m.Source, Tag: m.Tag, Bytes: m.Size, inner: m}, nil
}

// RecvMessage receives a claimed message, and returns its elements: in dst's memory if they fit
// there, and otherwise in a new slice.
func RecvMessage[T any](ctx context.Context, dst []T, m Message) ([]T, error) {
	if m.inner == nil {
		_, err := Request{}.Wait(ctx)
		return nil, err
	}
	n := (m.inner.Size + widthOf[T]() - 1) / max(widthOf[T](), 1)
	if n = max(n, 0); n > cap(dst) {
		dst = make([]T, n)
	}
	buffer, err := bufferOf(dst[:n])
	if err != nil {
		return nil, m.inner.Comm().Fail("Recv", m.Source, m.Tag, err)
	}
	if _, err := (Request{inner: m.inner.Irecv(buffer), width: widthOf[T]()}).Wait(ctx); err != nil {
		return nil, err
	}
	return dst[:n], nil
}
