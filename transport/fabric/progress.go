package fabric

import (
	"bytes"
	"errors"
	"slices"
	"time"

	"github.com/gorun-mpi/gorun/transport"
)

// event is something that the Sink has yet to hear.
type event struct {
	kind    int
	link    *link
	header  transport.Header
	payload []byte
	slot    int // the receive slot that holds the payload
	ticket  uint64
	err     error
}

const (
	eventFrame = iota
	eventFetched
	eventBroken

	noSlot = -1
)

func (e *endpoint) Poll() bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	worked := e.progress(true) || e.stirred || len(e.events) > 0
	e.polled, e.stirred = true, false
	if len(e.events) == 0 {
		return worked
	}
	e.handled, e.events = e.events, e.handled[:0]
	e.mu.Unlock()
	for i := range e.handled {
		e.report(&e.handled[i])
	}
	e.mu.Lock()
	for _, v := range e.handled {
		if v.slot != noSlot {
			e.unposted = append(e.unposted, v.slot)
		}
		if l := v.link; v.kind == eventFrame {
			if l.delivered += cost(v.payload); l.delivered-l.told >= window/4 {
				l.owesCredit = true
				l.owe()
			}
		}
	}
	clear(e.handled)
	return true
}

// report runs without mu. Only Drop, which holds gorun's lock as Poll does, sets dropped.
func (e *endpoint) report(v *event) {
	switch {
	case v.link.dropped:
	case v.kind == eventFrame:
		e.sink.Deliver(v.link.peer, v.header, v.payload)
	case v.kind == eventFetched:
		e.sink.Fetched(v.ticket, v.err)
	default:
		e.sink.Broken(v.link.peer, v.err)
	}
}

// progress does what is due and reports whether any operation ended. Frames stay in their slots
// if they are about to be delivered, and are copied out otherwise.
func (e *endpoint) progress(delivering bool) bool {
	_ = e.post() // a slot that the provider refuses is offered again next time
	e.ended = e.device.complete(e.ended[:0])
	for _, c := range e.ended {
		switch {
		case c.slot < receiveSlots:
			if c.err != nil || !e.received(c.slot, c.length, delivering) {
				e.unposted = append(e.unposted, c.slot)
			}
		case c.slot < bufferSlots:
			s := e.sending[c.slot-receiveSlots]
			e.freeSends = append(e.freeSends, c.slot)
			s.link.transmitted(s.kind, c.err)
		default:
			f := e.reading[c.slot-bufferSlots]
			e.freeReads, e.reading[c.slot-bufferSlots] = append(e.freeReads, c.slot), nil
			f.stepped(c.err)
		}
	}
	if len(e.fetches) > 0 {
		e.startReads()
	}
	if len(e.owing) > 0 {
		now := time.Now()
		e.owing = slices.DeleteFunc(e.owing, func(l *link) bool { return l.pay(now) })
	}
	if len(e.ended) > 0 && e.refused {
		e.refused, e.stirred = false, true
	}
	return len(e.ended) > 0
}

func (e *endpoint) post() error {
	for last := len(e.unposted) - 1; last >= 0; last-- {
		if err := e.device.receive(e.unposted[last]); err != nil {
			return err
		}
		e.unposted = e.unposted[:last]
	}
	return nil
}

// received handles a message, ignores a stranger's, and reports whether an event holds the slot.
func (e *endpoint) received(slot, length int, delivering bool) bool {
	m, ok := decode(e.device.buffer(slot)[:min(length, slotSize)])
	l := e.links[m.from]
	if ok && l == nil && m.token == tokenFor(e.config.Secret, m.from, e.config.Self) {
		l = e.link(m.from)
	}
	if !ok || l == nil || m.token != l.tokenIn || l.dropped {
		return false
	}
	switch m.kind {
	case kindHello:
		if l.locate(m.payload) == nil { // otherwise the peer gets no answer, and takes another network
			l.owesCredit = true
			l.owe()
		}
		return false
	case kindCredit:
		l.granted = max(l.granted, min(m.header.A, l.spent))
		l.settle(nil)
		return false
	}
	if !delivering || m.sequence != l.nextIn {
		m.payload, slot = bytes.Clone(m.payload), noSlot
	}
	return l.accept(m, slot)
}

// accept queues a frame for the Sink, in its turn.
func (l *link) accept(m message, slot int) (holdsSlot bool) {
	if l.taken += cost(m.payload); l.taken-l.delivered > window {
		l.fail(errors.New("the peer sent more by RDMA than it had room for"))
		return false
	}
	if m.sequence != l.nextIn {
		if l.early == nil {
			l.early = map[uint32]message{}
		}
		l.early[m.sequence] = m
		return false
	}
	e := l.endpoint
	for next, held := true, slot; next; held = noSlot {
		e.events = append(e.events, event{kind: eventFrame, link: l, header: m.header, payload: m.payload, slot: held})
		l.nextIn += sequenceStep
		m, next = l.early[l.nextIn]
		delete(l.early, l.nextIn)
	}
	return slot != noSlot
}
