package core

import (
	"context"
	"fmt"

	"github.com/gorun-mpi/gorun/internal/control"
	"github.com/gorun-mpi/gorun/runtime/engine"
	"github.com/gorun-mpi/gorun/transport"
)

// Status describes a message.
type Status struct {
	Source, Tag int
	Size        int // the bytes that were sent, even if fewer had room
}

var noMessage = Status{Source: NoRank, Tag: AnyTag}

func statusOf(s engine.Status) Status { return Status{int(s.Source), int(s.Tag), s.Size} }

// canSend is true of the usual call. For any other, checkSend has the last word.
func (c *Comm) canSend(to, tag int) bool {
	return uint(to) < uint(len(c.partners)) && uint(tag) <= MaxTag && !c.closed.Load()
}

// checkSend says what is wrong with a send, if anything; to may still be NoRank.
func (c *Comm) checkSend(to, tag int) error {
	switch {
	case c.closed.Load():
		return errCommClosed
	case uint(to) >= uint(len(c.partners)) && to != NoRank:
		return fmt.Errorf("%w: the ranks are 0 to %d", ErrRank, len(c.partners)-1)
	case uint(tag) > MaxTag:
		return fmt.Errorf("%w: tags are 0 to %d", ErrTag, MaxTag)
	}
	return nil
}

// source returns the process that a receive names, or reports that there is nothing to receive, and why.
func (c *Comm) source(from, tag int) (peer transport.Peer, ok bool, err error) {
	if tag == AnyTag {
		tag = 0
	}
	switch {
	case c.canSend(from, tag):
		return c.partners[from], true, nil
	case from == AnySource:
		err = c.checkSend(0, tag)
		return engine.AnyPeer, err == nil, err
	}
	return engine.AnyPeer, false, c.checkSend(from, tag)
}

func (c *Comm) envelope(source, tag int) engine.Envelope {
	return engine.Envelope{Context: c.context, Source: int32(source), Tag: int32(tag)}
}

// Send returns once the buffer may be reused.
func (c *Comm) Send(ctx context.Context, src engine.Buffer, to, tag int, mode engine.Mode) error {
	if !c.canSend(to, tag) {
		return c.Fail("Send", to, tag, c.checkSend(to, tag))
	}
	start := c.rt.tracer.now()
	err := c.rt.engine.Send(ctx, c.partners[to], c.envelope(c.rank, tag), src, mode)
	if start != untraced {
		c.traceMessage("Send", control.SpanSend, start, Status{to, tag, src.Size()}, err)
	}
	return c.Fail("Send", to, tag, err)
}

// Recv returns once a matching message is in the buffer.
func (c *Comm) Recv(ctx context.Context, dst engine.Buffer, from, tag int) (Status, error) {
	peer, ok, err := c.source(from, tag)
	if !ok {
		return noMessage, c.Fail("Recv", from, tag, err)
	}
	start := c.rt.tracer.now()
	status, err := c.rt.engine.Recv(ctx, peer, c.envelope(from, tag), dst)
	if start != untraced {
		c.traceMessage("Recv", control.SpanReceive, start, statusOf(status), err)
	}
	return statusOf(status), c.Fail("Recv", int(status.Source), int(status.Tag), err)
}

// Sendrecv is a Send and a Recv that cannot block each other.
func (c *Comm) Sendrecv(ctx context.Context, dst engine.Buffer, from, recvTag int, src engine.Buffer, to, sendTag int) (Status, error) {
	peer, receiving, err := c.source(from, recvTag)
	if err != nil {
		return noMessage, c.Fail("Recv", from, recvTag, err)
	}
	if !receiving || !c.canSend(to, sendTag) {
		if err := c.Send(ctx, src, to, sendTag, engine.Standard); err != nil {
			return noMessage, err
		}
		return c.Recv(ctx, dst, from, recvTag)
	}
	start := c.rt.tracer.now()
	if start != untraced {
		c.traceMessage("Sendrecv out", control.SpanSend, start, Status{to, sendTag, src.Size()}, nil)
		start = c.rt.tracer.now()
	}
	status, sendErr, err := c.rt.engine.Exchange(ctx,
		c.partners[to], c.envelope(c.rank, sendTag), src, peer, c.envelope(from, recvTag), dst)
	if start != untraced {
		c.traceMessage("Sendrecv", control.SpanReceive, start, statusOf(status), err)
	}
	if sendErr != nil {
		return statusOf(status), c.Fail("Send", to, sendTag, sendErr)
	}
	return statusOf(status), c.Fail("Recv", int(status.Source), int(status.Tag), err)
}

// Isend starts a Send. A wrong argument is the request's result.
func (c *Comm) Isend(src engine.Buffer, to, tag int, mode engine.Mode) Request {
	if !c.canSend(to, tag) {
		return c.Completed(c.Fail("Send", to, tag, c.checkSend(to, tag)))
	}
	start := c.rt.tracer.now()
	inner := c.rt.engine.Isend(c.partners[to], c.envelope(c.rank, tag), src, mode)
	if start != untraced {
		c.traceMessage("Isend", control.SpanSend, start, Status{to, tag, src.Size()}, nil)
	}
	return Request{id: inner.ID(), comm: c, kind: sendRequest, to: int32(to)}
}

// TrySend spares an Isend its request if the message can go on the spot. It may always decline.
func (c *Comm) TrySend(src engine.Buffer, to, tag int) bool {
	return c.canSend(to, tag) && c.rt.tracer == nil && c.rt.engine.TrySend(c.partners[to], c.envelope(c.rank, tag), src)
}

// Irecv starts a Recv. A wrong argument is the request's result.
func (c *Comm) Irecv(dst engine.Buffer, from, tag int) Request {
	peer, ok, err := c.source(from, tag)
	if !ok {
		return c.Completed(c.Fail("Recv", from, tag, err))
	}
	start := c.rt.tracer.now()
	inner := c.rt.engine.Irecv(peer, c.envelope(from, tag), dst)
	if start != untraced {
		c.traceCall("Irecv", control.SpanOther, start)
	}
	return Request{id: inner.ID(), comm: c, kind: recvRequest}
}
