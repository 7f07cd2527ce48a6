// Package inproc is the transport within one process: for a rank's messages to itself, and for
// ranks that are goroutines. It is also the shortest example of a transport.
// It is not part of the public API.
package inproc

import (
	"crypto/rand"
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/gorun-mpi/gorun/transport"
)

// Driver describes the transport.
var Driver = transport.Driver{Name: "inproc", Preference: 100, Open: open}

func init() { transport.Register(Driver) }

var limits = transport.Limits{Frame: 16 << 10, Eager: 64 << 10}

// endpoints holds the open endpoints by their addresses, which are random and so mean nothing elsewhere.
var endpoints sync.Map

type endpoint struct {
	self     transport.Peer
	sink     transport.Sink
	address  string
	doorbell chan struct{}
	armed    atomic.Bool
	pending  atomic.Int32 // the length of inbox, for Poll to read without the lock

	mutex   sync.Mutex
	inbox   []event
	spare   [][]byte
	exposed map[uint64][]byte
	regions uint64
}

// event is a frame, or the end of a fetch.
type event struct {
	from    transport.Peer
	header  transport.Header
	payload []byte

	fetched bool
	ticket  uint64
	err     error
}

func open(config transport.Config, sink transport.Sink) (transport.Endpoint, error) {
	e := &endpoint{
		self:     config.Self,
		sink:     sink,
		address:  rand.Text(),
		doorbell: make(chan struct{}, 1),
		exposed:  map[uint64][]byte{},
	}
	endpoints.Store(e.address, e)
	return e, nil
}

func (e *endpoint) Address() []byte { return []byte(e.address) }

func (e *endpoint) Connect(to transport.Remote) (transport.Link, error) {
	target, ok := endpoints.Load(string(to.Address))
	if !ok {
		return nil, errors.New("it is not in this process")
	}
	return &link{from: e, to: target.(*endpoint)}, nil
}

// push copies the payload.
func (e *endpoint) push(v event) {
	e.mutex.Lock()
	var room []byte
	if last := len(e.spare) - 1; last >= 0 {
		room, e.spare = e.spare[last], e.spare[:last]
	}
	v.payload = append(room[:0], v.payload...)
	e.inbox = append(e.inbox, v)
	e.pending.Add(1)
	e.mutex.Unlock()
	if e.armed.Load() {
		e.ring()
	}
}

func (e *endpoint) Poll() bool {
	if e.pending.Load() == 0 {
		return false
	}
	e.mutex.Lock()
	v := e.inbox[0]
	if e.inbox[0] = (event{}); len(e.inbox) == 1 {
		e.inbox = e.inbox[:0] // keeps its memory
	} else {
		e.inbox = e.inbox[1:]
	}
	e.pending.Add(-1)
	e.mutex.Unlock()

	if v.fetched {
		e.sink.Fetched(v.ticket, v.err)
	} else {
		e.sink.Deliver(v.from, v.header, v.payload)
	}

	const mostSpare = 64
	e.mutex.Lock()
	if len(e.spare) < mostSpare {
		e.spare = append(e.spare, v.payload)
	}
	e.mutex.Unlock()
	return true
}

func (e *endpoint) Arm() bool {
	e.armed.Store(true)
	return e.pending.Load() == 0
}

func (e *endpoint) Sleep() { <-e.doorbell }

func (e *endpoint) ring() {
	e.armed.Store(false)
	select {
	case e.doorbell <- struct{}{}:
	default:
	}
}

func (e *endpoint) Close() error {
	endpoints.Delete(e.address)
	e.ring()
	return nil
}

// link never refuses a frame: credit, above it, is what bounds the inbox.
type link struct{ from, to *endpoint }

func (l *link) Limits() transport.Limits { return limits }

func (l *link) Send(header transport.Header, payload []byte, _ bool) bool {
	l.to.push(event{from: l.from.self, header: header, payload: payload})
	return true
}

func (l *link) Expose(buffer []byte) (transport.Region, bool) {
	l.from.mutex.Lock()
	defer l.from.mutex.Unlock()
	l.from.regions++
	l.from.exposed[l.from.regions] = buffer
	return transport.Region{l.from.regions}, true
}

func (l *link) Conceal(region transport.Region) {
	l.from.mutex.Lock()
	defer l.from.mutex.Unlock()
	delete(l.from.exposed, region[0])
}

func (l *link) Fetch(dst []byte, from transport.Region, ticket uint64) {
	var err error
	l.to.mutex.Lock() // held, so that Conceal waits for the copy
	if copy(dst, l.to.exposed[from[0]]) < len(dst) {
		err = errors.New("the buffer is no longer exposed")
	}
	l.to.mutex.Unlock()
	l.from.push(event{from: l.to.self, fetched: true, ticket: ticket, err: err})
}

func (l *link) Drop() {
	e := l.from
	e.mutex.Lock()
	defer e.mutex.Unlock()
	e.inbox = slices.DeleteFunc(e.inbox, func(v event) bool { return v.fetched && v.from == l.to.self })
	e.pending.Store(int32(len(e.inbox)))
}
