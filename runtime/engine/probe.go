package engine

import (
	"context"

	"github.com/gorun-mpi/gorun/transport"
)

// Message is a message that a probe has claimed, so that no other receive can match it.
type Message struct {
	Status
	engine  *Engine
	message *message
}

// Found is false of the zero Message.
func (m *Message) Found() bool { return m.engine != nil }

// Probe waits for a matching message and claims it.
func (e *Engine) Probe(ctx context.Context, from transport.Peer, envelope Envelope) (Message, error) {
	e.lock()
	defer e.unlock()
	r := e.startRecv(from, &envelope, Buffer{}, probing)
	e.settle(ctx, r)
	m := r.claimed
	status, err := e.collect(r)
	if err != nil {
		return Message{}, err
	}
	return Message{status, e, m}, nil
}

// TryProbe claims a matching message if one has arrived, and otherwise returns the zero Message.
func (e *Engine) TryProbe(from transport.Peer, envelope Envelope) (Message, error) {
	e.lock()
	defer e.unlock()
	m, err := e.lookFor(from, &envelope)
	if m == nil {
		return Message{}, err
	}
	e.arrived.remove(m)
	return Message{m.status(), e, m}, nil
}

// Irecv starts to receive the message. It works once.
func (m *Message) Irecv(buffer Buffer) Request {
	e := m.engine
	e.lock()
	defer e.unlock()
	r := e.requests.get()
	r.buffer = buffer
	switch claimed := m.message; {
	case claimed == nil:
		e.failed(r, ErrRequestUsed)
	case e.closed:
		e.failed(r, ErrClosed)
	default:
		m.message = nil
		e.hand(claimed, r, posted)
	}
	return e.handle(r)
}

// Peek waits for a matching message and describes it, without claiming it.
func (e *Engine) Peek(ctx context.Context, from transport.Peer, envelope Envelope) (status Status, err error) {
	e.lock()
	defer e.unlock()
	var m *message
	ctxErr := e.await(ctx, func() bool {
		if err != nil {
			return true // find reports a death only once
		}
		m, err = e.find(from, &envelope)
		if m == nil && err == nil && from != AnyPeer && e.peer(from).finished {
			err = ErrRankFinished
		}
		return m != nil || err != nil
	}, func(s *sleeper) bool {
		s.watch(Wait{Kind: ForProbe, Peer: from, Envelope: envelope})
		return true
	})
	if m != nil {
		return m.status(), nil
	}
	if err == nil {
		err = ctxErr
	}
	return Status{}, err
}

// TryPeek is Peek for a message that has already arrived.
func (e *Engine) TryPeek(from transport.Peer, envelope Envelope) (status Status, found bool, err error) {
	e.lock()
	defer e.unlock()
	m, err := e.lookFor(from, &envelope)
	if m == nil {
		return Status{}, false, err
	}
	return m.status(), true, nil
}

// lookFor is find after a little progress.
func (e *Engine) lookFor(from transport.Peer, envelope *Envelope) (*message, error) {
	e.glance(func() bool { return e.arrived.find(envelope) != nil })
	return e.find(from, envelope)
}

// find returns the message that a receive would match, or why there will be none, or neither.
func (e *Engine) find(from transport.Peer, envelope *Envelope) (*message, error) {
	if err := e.refusal(envelope.Context); err != nil {
		return nil, err
	}
	if m := e.arrived.find(envelope); m != nil {
		return m, nil
	}
	if from == AnyPeer {
		return nil, e.lossFor(nil, envelope.Context)
	}
	return nil, e.peer(from).lost
}
