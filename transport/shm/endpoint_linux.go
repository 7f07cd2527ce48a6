package shm

import (
	"encoding/binary"
	"errors"
	"math/rand/v2"
	"os"
	"sync"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/gorun-mpi/gorun/internal/release"
	"github.com/gorun-mpi/gorun/transport"
)

// Driver describes the transport.
var Driver = transport.Driver{Name: "shm", Preference: 90, Open: open}

func init() { transport.Register(Driver) }

// retryDelay bounds a sleep for which nobody may ring: while a peer's inbox is full, or a slot of ours half written.
const retryDelay = 500 * time.Microsecond

type endpoint struct {
	*hostFile
	config  transport.Config
	sink    transport.Sink
	address address
	extent  view
	inbox   *inbox
	head    uint32 // the next slot to read
	guess   guesser
	links   map[transport.Peer]*link

	copier
	mourning []departed // dead peers that may hold a slot of the inbox

	refused    bool // a frame has found no room since the last Arm
	sleepLimit time.Duration
	sleeping   sync.Mutex // held by Sleep, so that Close does not unmap the word beneath it
	closed     bool
}

// address is how peers find an endpoint's inbox and its process.
type address struct {
	Inbox uint64
	PID   int64
	// The process keeps Cookie at CookieAt. In another PID namespace its PID means someone else.
	Cookie, CookieAt uint64
}

func open(config transport.Config, sink transport.Sink) (transport.Endpoint, error) {
	if config.Memory == nil {
		return nil, &transport.Unavailable{Reason: "the launcher gave no shared memory", Remedy: "start the job with gorun"}
	}
	file, err := openHostFile(config.Memory)
	if err != nil {
		return nil, err
	}
	extent, err := file.newExtent(int(unsafe.Sizeof(inbox{})))
	if err != nil {
		return nil, errors.Join(err, file.close())
	}
	e := &endpoint{hostFile: file, config: config, sink: sink, extent: extent, inbox: at[inbox](extent.mapping)}
	e.links, e.exposed, e.windows = map[transport.Peer]*link{}, map[uint64][]byte{}, windows{}
	e.address = address{Inbox: extent.key, PID: int64(os.Getpid()), Cookie: rand.Uint64()}
	e.address.CookieAt = uint64(uintptr(unsafe.Pointer(&e.address.Cookie)))
	for listed := false; !listed; {
		e.inbox.nextInbox = file.header.lastInbox.Load()
		listed = file.header.lastInbox.CompareAndSwap(e.inbox.nextInbox, extent.key)
	}
	if config.Ancestor != 0 {
		// Yama lets only this process's descendants, which the other ranks are, copy from us.
		// A kernel without Yama refuses the call, and does not need it.
		_ = unix.Prctl(unix.PR_SET_PTRACER, uintptr(config.Ancestor), 0, 0, 0)
	}
	return e, nil
}

func (e *endpoint) Address() []byte {
	encoded, _ := binary.Append(nil, binary.NativeEndian, e.address) // it has a fixed size
	return encoded
}

func (e *endpoint) Connect(to transport.Remote) (transport.Link, error) {
	if to.Host != e.config.Host {
		return nil, errors.New("it is on another host")
	}
	l := &link{endpoint: e, peer: to.Peer}
	if _, err := binary.Decode(to.Address, binary.NativeEndian, &l.address); err != nil {
		return nil, err
	}
	var err error
	if l.mapping, err = e.mapExtent(l.address.Inbox, len(e.extent.mapping)); err != nil {
		return nil, err
	}
	l.inbox = at[inbox](l.mapping)
	l.inbox.tail.Add(0) // a first read would map the pages around it too, in every peer's inbox
	e.links[to.Peer] = l
	return l, nil
}

func (e *endpoint) Poll() bool {
	e.guess.burst = false
	s := e.inbox.filled(e.head)
	if s == nil {
		return (len(e.fetches) > 0 || len(e.invitations) > 0) && e.copySome() || len(e.mourning) > 0 && e.skipAbandonedSlot()
	}
	size, end := s.size&^ownBit, s.end
	e.guess.received(s.from)
	if payload := e.inbox.payloadOf(s, size, end); s.size == size {
		e.sink.Deliver(s.from, s.header, payload)
	} else {
		e.onOwnFrame(s.from, s.header, payload)
	}
	// Slots are given back in batches, which a sender that waits for room can see arrive in peace.
	if e.head++; size > inlineSize || e.head%reportEvery == 0 {
		release.Store64(&e.inbox.head, uint64(positionOf(e.head, end)))
	}
	return true
}

func (e *endpoint) Arm() bool {
	e.sleepLimit = 0
	e.inbox.asleep.Store(1)
	idle := e.inbox.filled(e.head) == nil && (len(e.invitations) == 0 || e.refused)
	if e.refused || len(e.fetches) > 0 || e.claimed() {
		e.sleepLimit, e.refused = retryDelay, false
	}
	if idle {
		return true
	}
	e.inbox.asleep.Store(0)
	return false
}

func (e *endpoint) Sleep() {
	e.sleeping.Lock()
	defer e.sleeping.Unlock()
	if !e.closed {
		futexWait(&e.inbox.asleep, e.sleepLimit)
		e.inbox.asleep.Store(0)
	}
}

// rouse ends a Sleep that began before there was work that no peer will ring for.
func (e *endpoint) rouse() {
	if e.inbox.asleep.Load() != 0 {
		e.inbox.ring()
	}
}

// shake is rouse for when a peer may have died half way through a ring, after which nobody else would ring.
func (e *endpoint) shake() {
	e.inbox.asleep.Store(0)
	futexWake(&e.inbox.asleep)
}

func (e *endpoint) Close() error {
	e.dropCopies(func(*link) bool { return true })
	e.shake()
	e.sleeping.Lock()
	defer e.sleeping.Unlock()
	e.closed = true
	errs := []error{e.windows.close()}
	for _, l := range e.links {
		errs = append(errs, l.release())
	}
	// The first page stays, for the list of inboxes runs through it.
	errs = append(errs, e.punch(view{e.extent.key + uint64(pageSize), e.extent.mapping[pageSize:]}))
	return errors.Join(append(errs, unmap(e.extent.mapping), e.close())...)
}

type link struct {
	endpoint *endpoint
	inbox    *inbox // the peer's
	mapping  []byte
	peer     transport.Peer
	address  address
	process  process
}

func (l *link) Limits() transport.Limits { return transport.Limits{Frame: frameSize, Eager: eagerSize} }

func (l *link) Send(header transport.Header, payload []byte, _ bool) bool {
	return l.inbox == nil || l.put(header, payload, 0)
}

func (l *link) put(header transport.Header, payload []byte, flags uint32) bool {
	e := l.endpoint
	e.inbox.claiming.inbox = l.address.Inbox
	if next, ok := l.inbox.put(&e.inbox.claiming, e.config.Self, header, payload, flags); ok {
		e.guess.sent(l, next, uint32(len(payload)))
		return true
	}
	if !e.refused {
		e.refused = true
		e.rouse()
	}
	return false
}

// Drop also lets go of the peer's inbox and process, or a job that keeps spawning would run out of them.
func (l *link) Drop() {
	e := l.endpoint
	if e.links[l.peer] != l {
		return
	}
	e.dropCopies(func(other *link) bool { return other == l })
	e.mourn(l)
	e.shake()
	delete(e.links, l.peer)
	e.guess = guesser{}
	_ = l.release() // nobody is left to tell
}

func (l *link) release() error {
	l.inbox = nil
	return errors.Join(l.process.close(), unmap(l.mapping))
}
