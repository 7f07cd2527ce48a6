package engine

import (
	"cmp"
	"context"

	"github.com/gorun-mpi/gorun/internal/memcopy"
	"github.com/gorun-mpi/gorun/transport"
)

// Recv returns once a matching message is in the buffer.
func (e *Engine) Recv(ctx context.Context, from transport.Peer, envelope Envelope, buffer Buffer) (Status, error) {
	e.lock()
	status, err := e.finish(ctx, e.startRecv(from, &envelope, buffer, posted))
	e.unlock()
	return status, err
}

// Irecv starts a Recv.
func (e *Engine) Irecv(from transport.Peer, envelope Envelope, buffer Buffer) Request {
	e.lock()
	r := e.startRecv(from, &envelope, buffer, posted)
	if buffer.packer != nil || len(buffer.Bytes) > creditUnit {
		e.background.urgent = true
	}
	handle := e.handle(r)
	e.unlock()
	return handle
}

// Exchange is a Send and a Recv that cannot block each other. If the send fails, the receive is withdrawn.
func (e *Engine) Exchange(ctx context.Context, to transport.Peer, sent Envelope, src Buffer,
	from transport.Peer, wanted Envelope, dst Buffer,
) (status Status, sendErr, recvErr error) {
	e.lock()
	var send *request
	if p := e.peer(to); !e.sendAtOnce(p, &sent, src, Standard) {
		send = e.startSend(p, &sent, src, Standard)
	}
	receive := e.startRecv(from, &wanted, dst, posted)
	if send != nil {
		if _, sendErr = e.finish(ctx, send); sendErr != nil {
			e.withdraw(receive, sendErr)
		}
	}
	status, recvErr = e.finish(ctx, receive)
	e.unlock()
	return status, sendErr, recvErr
}

// startRecv starts a receive that, for want of a message, waits as posted or as probing.
func (e *Engine) startRecv(from transport.Peer, envelope *Envelope, buffer Buffer, waiting state) *request {
	r := e.requests.get()
	r.envelope, r.buffer = *envelope, buffer
	if err := e.refusal(envelope.Context); err != nil {
		return e.failed(r, err)
	}
	if m := e.arrived.find(envelope); m != nil {
		e.arrived.remove(m)
		e.hand(m, r, waiting)
		return r
	}
	if from != AnyPeer {
		r.peer = e.peer(from)
	}
	if err := e.lossFor(r.peer, envelope.Context); err != nil {
		return e.failed(r, err)
	}
	r.state, r.pattern = waiting, patternOf(envelope)
	e.posted.add(r)
	return r
}

// hand gives a message to the request that matched it, which was waiting or about to.
func (e *Engine) hand(m *message, r *request, waiting state) {
	if waiting == probing {
		r.state, r.claimed, r.envelope, r.size = done, m, m.envelope, int(m.offer.size)
		e.complete(r, nil)
		return
	}
	p := m.from
	e.match(r, p, m.envelope, int(m.offer.size))
	switch {
	case m.err != nil || !m.eager() && p.lost != nil:
		e.complete(r, cmp.Or(m.err, p.lost))
	case !m.eager():
		e.take(r, &m.offer)
	default:
		if p.filling == m {
			p.filling, p.receiving = nil, r
		}
		e.fill(r, m.data)
	}
	if m.eager() {
		p.owed += cost(int(m.offer.size))
		e.repayIfHungry(p)
	}
	e.messages.put(m)
}

// match binds a receive, which is in no queue, to a message of which nothing has yet been copied.
func (e *Engine) match(r *request, p *peer, envelope Envelope, size int) {
	r.state, r.peer, r.envelope, r.size, r.length = filling, p, envelope, size, size
	e.moving++
	if room := r.buffer.Size(); size > room {
		r.err = &TruncatedError{Sent: size, Room: room}
	}
}

// fill copies the next bytes of a message into its receive, as far as they have room.
func (e *Engine) fill(r *request, data []byte) {
	if packer := r.buffer.Packer(); packer == nil {
		memcopy.Copy(r.buffer.Bytes[min(r.moved, len(r.buffer.Bytes)):], data) // costs nothing if Place has put it there
	} else if n := min(len(data), packer.Size()-r.moved); n > 0 {
		if err := packer.Unpack(data[:n], r.moved); r.err == nil {
			r.err = err
		}
	}
	if r.moved += len(data); r.moved == r.length {
		if r.peer.receiving == r {
			r.peer.receiving = nil
		}
		e.complete(r, nil)
	}
}

func (e *Engine) onWhole(p *peer, envelope Envelope, payload []byte) {
	r := e.posted.take(&envelope)
	if r != nil && r.state == posted {
		e.match(r, p, envelope, len(payload))
		e.fill(r, payload)
		p.owed += cost(len(payload))
		return
	}
	m := e.messages.get(len(payload))
	m.envelope, m.from, m.offer, m.data = envelope, p, offer{size: int64(len(payload))}, append(m.data, payload...)
	e.arrive(m, r)
}

func (e *Engine) onAnnounced(p *peer, kind frameKind, envelope Envelope, payload []byte) bool {
	var o offer
	if copy(o.bytes(), payload) != len(o.bytes()) || o.size < 0 || (o.send == 0) != (kind == frameBegin) {
		return false
	}
	eager := kind == frameBegin
	if eager && (o.size == 0 || o.size > mostWindow || p.filling != nil || p.receiving != nil) {
		return false
	}
	r, room := e.posted.take(&envelope), 0
	if eager && (r == nil || r.state == probing) {
		room = int(o.size)
	}
	m := e.messages.get(room)
	m.envelope, m.from, m.offer = envelope, p, o
	if eager {
		p.filling = m
	}
	e.arrive(m, r)
	return true
}

// arrive gives a message to the request that it took from the posted ones, or keeps it if that is nil.
func (e *Engine) arrive(m *message, r *request) {
	if r == nil {
		e.arrived.add(m)
	} else {
		e.hand(m, r, r.state)
	}
}

func (e *Engine) onMore(p *peer, payload []byte) bool {
	if r := p.receiving; r != nil {
		return e.onData(p, r.id, payload)
	}
	m := p.filling
	if m == nil || len(m.data)+len(payload) > int(m.offer.size) {
		return false
	}
	if m.data = append(m.data, payload...); len(m.data) == int(m.offer.size) {
		p.filling = nil
	}
	return true
}

func (e *Engine) onData(p *peer, receive uint64, payload []byte) bool {
	r := e.expecting(p, receive, filling)
	if r == nil || r.moved+len(payload) > r.length {
		return false
	}
	e.fill(r, payload)
	return true
}

func (e *Engine) onSpoiled(p *peer, receive uint64) bool {
	if receive == 0 {
		return e.spoilArriving(p, errSpoiled)
	}
	r := e.expecting(p, receive, filling)
	if r == nil || r == p.receiving {
		return false
	}
	e.complete(r, errSpoiled)
	return true
}

// spoilArriving fails the long eager message now arriving from a peer, and reports whether there was one.
func (e *Engine) spoilArriving(p *peer, err error) bool {
	m, r := p.filling, p.receiving
	p.filling, p.receiving = nil, nil
	if m != nil {
		m.err = err
	} else if r != nil {
		e.complete(r, err)
	}
	return m != nil || r != nil
}
