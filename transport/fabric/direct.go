package fabric

import (
	"errors"
	"slices"

	"github.com/gorun-mpi/gorun/transport"
)

// A Region is the buffer's origin, its key, and its number in this endpoint's table.

// exposure holds its buffer so that the collector keeps it. Go's heap does not move.
type exposure struct {
	link   *link
	buffer []byte
	mr     *fidMR
}

// fetch is read in as many steps as the provider's longest message requires.
type fetch struct {
	link         *link
	rest         []byte
	mr           *fidMR // nil if the provider needs none
	address, key uint64
	ticket       uint64
}

func (l *link) Expose(buffer []byte) (transport.Region, bool) {
	e := l.endpoint
	e.mu.Lock()
	defer e.mu.Unlock()
	if len(buffer) == 0 || l.dropped {
		return transport.Region{}, false
	}
	mr, err := e.device.register(buffer, fiRemoteRead)
	if err != nil {
		return transport.Region{}, false // most likely beyond `ulimit -l`
	}
	e.exposed[e.device.keys] = exposure{l, buffer, mr}
	return transport.Region{e.device.origin(buffer), mr.key, e.device.keys}, true
}

func (l *link) Conceal(region transport.Region) {
	l.endpoint.mu.Lock()
	defer l.endpoint.mu.Unlock()
	l.endpoint.conceal(region[2])
}

func (e *endpoint) conceal(number uint64) {
	if x, ok := e.exposed[number]; ok {
		_ = x.mr.close() // nothing that could keep it open is bound to it
		delete(e.exposed, number)
	}
}

func (l *link) Fetch(dst []byte, from transport.Region, ticket uint64) {
	e := l.endpoint
	e.mu.Lock()
	defer e.mu.Unlock()
	f := &fetch{link: l, rest: dst, address: from[0], key: from[1], ticket: ticket}
	var err error
	if !l.located {
		err = errors.New("RDMA has no route to the peer")
	} else if e.device.mrMode&fiMRLocal != 0 {
		f.mr, err = e.device.register(dst, fiRead)
	}
	if err != nil {
		f.end(err)
		return
	}
	e.fetches = append(e.fetches, f)
	e.startReads()
}

func (e *endpoint) startReads() {
	e.fetches = slices.DeleteFunc(e.fetches, func(f *fetch) bool {
		last := len(e.freeReads) - 1
		if f.link.dropped {
			f.unregister()
			return true
		}
		if last < 0 {
			return false
		}
		slot := e.freeReads[last]
		switch err := e.device.read(slot, f.step(), f.mr, f.link.handle, f.address, f.key); err {
		case nil:
			e.freeReads, e.reading[slot-bufferSlots] = e.freeReads[:last], f
			f.link.reads++
		case errAgain: //nolint:errorlint // check returns it bare
			return false
		default:
			f.end(err)
		}
		return true
	})
}

func (f *fetch) step() []byte { return f.rest[:min(len(f.rest), f.link.endpoint.device.maxRead)] }

// stepped handles the end of one read.
func (f *fetch) stepped(err error) {
	n := len(f.step())
	f.rest, f.address = f.rest[n:], f.address+uint64(n)
	f.link.reads--
	if e := f.link.endpoint; err == nil && len(f.rest) > 0 && !e.closed {
		e.fetches = append(e.fetches, f)
		return
	}
	f.end(err)
}

func (f *fetch) end(err error) {
	f.unregister()
	e := f.link.endpoint
	e.events = append(e.events, event{kind: eventFetched, link: f.link, slot: noSlot, ticket: f.ticket, err: err})
}

func (f *fetch) unregister() {
	if f.mr != nil {
		_ = f.mr.close() // as in conceal
		f.mr = nil
	}
}

// release takes all of the buffers that a link has been given out of the device's reach.
func (l *link) release() {
	e := l.endpoint
	for number, x := range e.exposed {
		if x.link == l {
			e.conceal(number)
		}
	}
	for _, f := range slices.Concat(e.reading[:], e.fetches) {
		if f != nil && f.link == l {
			f.unregister()
		}
	}
}
