package engine

import (
	"context"

	"github.com/gorun-mpi/gorun/transport"
)

// framesAtOnce bounds how long one message holds the lock, and keeps a rank that sends from
// neglecting what it receives.
const framesAtOnce = 16

// Send returns once the buffer may be reused.
func (e *Engine) Send(ctx context.Context, to transport.Peer, envelope Envelope, buffer Buffer, mode Mode) (err error) {
	e.lock()
	if p := e.peer(to); !e.sendAtOnce(p, &envelope, buffer, mode) {
		_, err = e.finish(ctx, e.startSend(p, &envelope, buffer, mode))
	}
	e.unlock()
	return err
}

// Isend starts a Send.
func (e *Engine) Isend(to transport.Peer, envelope Envelope, buffer Buffer, mode Mode) Request {
	e.lock()
	var r *request
	if p := e.peer(to); e.sendAtOnce(p, &envelope, buffer, mode) {
		r = e.requests.get()
		r.state = done
	} else if r = e.startSend(p, &envelope, buffer, mode); r.state != done {
		e.background.urgent = true
	}
	handle := e.handle(r)
	e.unlock()
	return handle
}

// TrySend is a standard Send if that can be done on the spot, and reports whether it was.
func (e *Engine) TrySend(to transport.Peer, envelope Envelope, buffer Buffer) bool {
	e.lock()
	sent := e.sendAtOnce(e.peer(to), &envelope, buffer, Standard)
	e.unlock()
	return sent
}

// sendAtOnce is the path of a short message, which needs no request. It may decline.
func (e *Engine) sendAtOnce(p *peer, envelope *Envelope, buffer Buffer, mode Mode) bool {
	size := len(buffer.Bytes)
	if buffer.packer != nil || size >= p.limits.Frame || !p.takesEagerly(size, mode) ||
		!p.backlog.empty() || e.refusal(envelope.Context) != nil {
		return false
	}
	if !e.transmit(p, frameWhole.carrying(envelope), buffer.Bytes, false) {
		return false
	}
	p.credit -= cost(size)
	return true
}

func (p *peer) takesEagerly(size int, mode Mode) bool {
	return mode == Standard && size <= p.limits.Eager && cost(size) <= p.credit
}

func (e *Engine) startSend(p *peer, envelope *Envelope, buffer Buffer, mode Mode) *request {
	if size := buffer.Size(); mode == Standard && size <= p.limits.Eager && cost(size) > p.credit {
		e.glance(func() bool { return cost(size) <= p.credit }) // a rank that only sends has not seen its repayments
	}
	r := e.requests.get()
	r.sending, r.peer, r.envelope, r.buffer, r.mode, r.size = true, p, *envelope, buffer, mode, buffer.Size()
	if err := e.refusal(envelope.Context); err != nil {
		return e.failed(r, err)
	}
	if err := e.reach(p); err != nil {
		return e.failed(r, err)
	}
	if r.state = queued; !p.backlog.empty() || !e.advance(r) {
		p.backlog.push(outgoing{send: r.id})
		e.congest(p)
	}
	return r
}

// advance gives a send's link the frames that are due, and reports whether it took them all.
func (e *Engine) advance(r *request) bool {
	if r.state != queued {
		return e.sendBody(r)
	}
	p := r.peer
	switch {
	case !p.takesEagerly(r.size, r.mode):
		return e.sendOffer(r)
	case r.size <= p.limits.Frame:
		return e.sendWhole(r)
	}
	e.offer = offer{size: int64(r.size)}
	if !e.transmit(p, frameBegin.carrying(&r.envelope), e.offer.bytes(), true) {
		return false
	}
	p.credit -= cost(r.size)
	r.state, r.length = streaming, r.size
	return e.sendBody(r)
}

func (e *Engine) sendWhole(r *request) bool {
	payload, err := e.chunk(r, r.size)
	if err == nil {
		if !e.transmit(r.peer, frameWhole.carrying(&r.envelope), payload, false) {
			return false
		}
		r.peer.credit -= cost(r.size)
	}
	e.complete(r, err)
	return true
}

// sendBody sends the bytes of a message that has begun or been accepted.
func (e *Engine) sendBody(r *request) bool {
	p, header := r.peer, frameMore.header(0, 0, 0)
	if r.state == pushing {
		header = frameData.header(r.partner, 0, 0)
	}
	for frames := 1; r.moved < r.length && r.err == nil; frames++ {
		if frames > framesAtOnce {
			return false
		}
		n := min(r.length-r.moved, p.limits.Frame)
		var payload []byte
		if payload, r.err = e.chunk(r, n); r.err != nil {
			break
		}
		if !e.transmit(p, header, payload, r.moved+n < r.length && frames < framesAtOnce) {
			return false
		}
		r.moved += n
	}
	if r.err != nil && !e.transmit(p, frameSpoiled.header(r.partner, 0, 0), nil, false) {
		return false
	}
	e.complete(r, nil)
	return true
}

// chunk returns the next n bytes of a send.
func (e *Engine) chunk(r *request, n int) ([]byte, error) {
	if r.buffer.packer == nil {
		return r.buffer.Bytes[r.moved : r.moved+n], nil
	}
	if len(e.scratch) < n {
		e.scratch = make([]byte, max(n, r.peer.limits.Frame))
	}
	return e.scratch[:n], r.buffer.Packer().Pack(e.scratch[:n], r.moved)
}
