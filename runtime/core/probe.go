package core

import (
	"context"

	"github.com/gorun-mpi/gorun/internal/control"
	"github.com/gorun-mpi/gorun/runtime/engine"
)

// Message is a message that a probe has claimed, so that no other receive can match it.
type Message struct {
	Status
	comm  *Comm
	inner engine.Message // zero if it is from NoRank
}

// Probe waits for a matching message and claims it.
func (c *Comm) Probe(ctx context.Context, from, tag int) (*Message, error) {
	peer, ok, err := c.source(from, tag)
	var inner engine.Message
	if ok {
		if start := c.rt.tracer.now(); start != untraced {
			defer c.traceCall("Probe", control.SpanPrelude, start)
		}
		inner, err = c.rt.engine.Probe(ctx, peer, c.envelope(from, tag))
	}
	return c.claimed(inner, from, tag, err)
}

// TryProbe claims a matching message if one has arrived, and otherwise returns nil.
func (c *Comm) TryProbe(from, tag int) (*Message, error) {
	peer, ok, err := c.source(from, tag)
	var inner engine.Message
	if ok {
		inner, err = c.rt.engine.TryProbe(peer, c.envelope(from, tag))
	}
	return c.claimed(inner, from, tag, err)
}

func (c *Comm) claimed(inner engine.Message, from, tag int, err error) (*Message, error) {
	switch {
	case inner.Found():
		return &Message{statusOf(inner.Status), c, inner}, nil
	case from == NoRank && err == nil:
		return &Message{Status: noMessage, comm: c}, nil
	}
	return nil, c.Fail("Probe", from, tag, err)
}

// Comm is the communicator that the message came on.
func (m *Message) Comm() *Comm { return m.comm }

// Irecv starts to receive the message. It works once.
func (m *Message) Irecv(dst engine.Buffer) Request {
	if !m.inner.Found() {
		return m.comm.Completed(nil)
	}
	return Request{id: m.inner.Irecv(dst).ID(), comm: m.comm, kind: recvRequest}
}

// Peek waits for a matching message and describes it, without claiming it.
func (c *Comm) Peek(ctx context.Context, from, tag int) (Status, error) {
	peer, ok, err := c.source(from, tag)
	if !ok {
		return noMessage, c.Fail("Probe", from, tag, err)
	}
	if start := c.rt.tracer.now(); start != untraced {
		defer c.traceCall("Probe", control.SpanPrelude, start)
	}
	status, err := c.rt.engine.Peek(ctx, peer, c.envelope(from, tag))
	return statusOf(status), c.Fail("Probe", from, tag, err)
}

// TryPeek is Peek for a message that has already arrived.
func (c *Comm) TryPeek(from, tag int) (Status, bool, error) {
	peer, ok, err := c.source(from, tag)
	if !ok {
		return noMessage, err == nil, c.Fail("Probe", from, tag, err)
	}
	status, found, err := c.rt.engine.TryPeek(peer, c.envelope(from, tag))
	return statusOf(status), found, c.Fail("Probe", from, tag, err)
}
