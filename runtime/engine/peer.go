package engine

import (
	"slices"

	"github.com/gorun-mpi/gorun/transport"
)

// peer is what the engine keeps for one other process, or for its own.
type peer struct {
	id     transport.Peer
	link   transport.Link       // nil until there is something to send
	direct transport.DirectLink // the same link, if it is one
	limits transport.Limits

	credit int  // what we may still send eagerly
	owed   int  // what we have received and not yet repaid
	hungry bool // it is short of credit

	backlog   queue[outgoing] // what the link has not yet taken, in the order that matching relies on
	pushes    queue[outgoing] // accepted rendezvous data, which must not hold up the backlog
	congested bool

	// The long eager message now arriving goes to one of these.
	filling   *message
	receiving *request

	flushing bool  // we wait for it to confirm that it has all that we sent
	leaving  bool  // it has flushed, so the end of its link is no news
	finished bool  // it will send and receive no more messages
	lost     error // why nothing can pass any more
}

// outgoing is a send, or else a frame of the engine's own.
type outgoing struct {
	send    uint64
	header  transport.Header
	payload []byte
}

func (e *Engine) peer(id transport.Peer) *peer {
	if int(id) < len(e.peers) && e.peers[id] != nil {
		return e.peers[id]
	}
	return e.addPeer(id)
}

func (e *Engine) addPeer(id transport.Peer) *peer {
	if missing := int(id) + 1 - len(e.peers); missing > 0 {
		e.peers = append(e.peers, make([]*peer, missing)...)
	}
	e.peers[id] = &peer{id: id, credit: e.window}
	return e.peers[id]
}

// reach opens the link to a peer if need be, and says why it cannot be used.
func (e *Engine) reach(p *peer) error {
	if p.link == nil && p.lost == nil {
		if err := e.connect(p); err != nil {
			e.Broken(p.id, err)
		}
	}
	return p.lost
}

func (e *Engine) connect(p *peer) error {
	link, err := e.config.Connect(p.id)
	if err != nil {
		return err
	}
	p.link, p.limits = link, link.Limits()
	p.direct, _ = link.(transport.DirectLink)
	return nil
}

// transmit offers one frame to a peer's link.
func (e *Engine) transmit(p *peer, header transport.Header, payload []byte, more bool) bool {
	bits, repaid := e.creditBits(p)
	header.D |= bits
	if !p.link.Send(header, payload, more) {
		return false
	}
	p.owed -= repaid
	e.sent++
	return true
}

// post sends a frame of the engine's own, now or in its turn.
func (e *Engine) post(p *peer, header transport.Header, payload []byte) {
	if e.reach(p) != nil || p.backlog.empty() && e.transmit(p, header, payload, false) {
		return
	}
	p.backlog.push(outgoing{header: header, payload: slices.Clone(payload)})
	e.congest(p)
}

func (e *Engine) congest(p *peer) {
	e.background.urgent = true
	if !p.congested {
		p.congested = true
		e.congested = append(e.congested, p)
		if e.background.dormant { // a Sleep may never notice a frame that a call has read first
			e.background.summon()
		}
	}
}

// relieveCongestion gives each congested link what it will take, and reports whether any took some.
func (e *Engine) relieveCongestion() bool {
	before := e.sent
	for i := 0; i < len(e.congested); {
		p := e.congested[i]
		if !e.drain(p, &p.backlog) || !e.drain(p, &p.pushes) {
			i++
			continue
		}
		p.congested = false
		last := len(e.congested) - 1
		e.congested[i], e.congested = e.congested[last], e.congested[:last]
	}
	return e.sent != before
}

// drain reports whether it emptied the queue.
func (e *Engine) drain(p *peer, q *queue[outgoing]) bool {
	for !q.empty() {
		next := q.front()
		if next.send == 0 {
			if !e.transmit(p, next.header, next.payload, false) {
				return false
			}
		} else if r := e.requests.pending(next.send); r != nil && !e.advance(r) {
			return false
		}
		q.pop()
	}
	return true
}

// queue is first in, first out, and reuses its memory.
type queue[T any] struct {
	items []T
	first int
}

func (q *queue[T]) empty() bool { return q.first == len(q.items) }
func (q *queue[T]) front() T    { return q.items[q.first] }
func (q *queue[T]) push(item T) { q.items = append(q.items, item) }

func (q *queue[T]) pop() {
	if q.first++; 2*q.first >= len(q.items) {
		q.items, q.first = slices.Delete(q.items, 0, q.first), 0
	}
}
