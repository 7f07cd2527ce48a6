package fabric

import (
	"fmt"
	"time"

	"github.com/gorun-mpi/gorun/transport"
)

const (
	// A receiver takes every message off the device at once, even when its rank is busy, so that
	// a hello never waits behind frames. The window bounds what it must then keep for a peer.
	window    = 1 << 20
	frameCost = 256 // counted against the window, beside the payload

	// maxFrames is one link's share of the send slots, so that a stopped peer holds up no other.
	maxFrames = sendSlots / 4

	// maxEager is about the size at which registering memory costs as much as copying it.
	maxEager = 128 << 10
)

// patience is how long a peer has to answer a hello.
var patience = 8 * time.Second

// link is the endpoint's view of one peer. The endpoint's mu guards it.
type link struct {
	endpoint          *endpoint
	peer              transport.Peer
	hostName          string
	tokenOut, tokenIn uint64
	handle            uintptr
	located           bool // handle is valid

	deadline    time.Time // for the answer to the hello; zero before Connect
	confirmed   bool
	unreachable error
	broken      bool // the Sink has been or will be told
	dropped     bool

	owesHello, owesCredit bool
	inOwing               bool
	nextTry               time.Time
	backoff               time.Duration

	nextOut, nextIn uint32
	early           map[uint32]message // frames that overtook another
	spent, granted  uint64             // the cost of the frames sent, and of those known to be delivered
	taken           uint64             // the cost of the frames received,
	delivered, told uint64             // of those delivered, and of those that the peer has been told of
	frames, reads   int                // in flight
}

// sent is what a send slot is in use for.
type sent struct {
	link *link
	kind uint32
}

func cost(payload []byte) uint64 { return uint64(len(payload) + frameCost) }

func (l *link) Limits() transport.Limits { return transport.Limits{Frame: maxPayload, Eager: maxEager} }

func (l *link) Confirmed() (bool, error) {
	l.endpoint.mu.Lock()
	defer l.endpoint.mu.Unlock()
	return l.confirmed, l.unreachable
}

func (l *link) Send(header transport.Header, payload []byte, _ bool) bool {
	e := l.endpoint
	e.mu.Lock()
	defer e.mu.Unlock()
	if l.unreachable != nil {
		l.fail(fmt.Errorf("RDMA does not reach host %s: %w", l.hostName, l.unreachable))
	}
	if l.broken || l.dropped {
		return true
	}
	var err error = errAgain
	if l.confirmed && l.frames < maxFrames && l.spent+cost(payload)-l.granted <= window {
		err = l.transmit(message{kind: kindFrame, sequence: l.nextOut, header: header, payload: payload})
	}
	switch err {
	case nil:
		l.nextOut, l.spent, l.frames = l.nextOut+sequenceStep, l.spent+cost(payload), l.frames+1
	case errAgain: //nolint:errorlint // check returns it bare
		e.refused = true
		return false
	default:
		l.lose(err)
	}
	return true
}

func (l *link) transmit(m message) error {
	e := l.endpoint
	last := len(e.freeSends) - 1
	if last < 0 {
		return errAgain
	}
	slot := e.freeSends[last]
	m.token, m.from = l.tokenOut, e.config.Self
	err := e.device.send(slot, m.encode(e.device.buffer(slot)), l.handle)
	if err == nil {
		e.freeSends, e.sending[slot-receiveSlots] = e.freeSends[:last], sent{l, m.kind}
	}
	return err
}

// transmitted handles the end of a send.
func (l *link) transmitted(kind uint32, err error) {
	switch {
	case kind == kindFrame:
		if l.frames--; err != nil {
			l.lose(err)
		}
	case err == nil:
		l.backoff = 0
	case kind == kindHello:
		l.settle(err)
	default:
		l.owesCredit = true
		l.owe()
		l.backOff(time.Now())
	}
}

func (l *link) locate(name []byte) (err error) {
	if !l.located {
		l.handle, err = l.endpoint.device.insert(name)
		l.located = err == nil
	}
	return err
}

// settle ends the wait for an answer to the hello, once.
func (l *link) settle(err error) {
	if l.pending() {
		l.confirmed, l.unreachable, l.endpoint.stirred = err == nil, err, true
	}
}

func (l *link) pending() bool { return !l.deadline.IsZero() && !l.confirmed && l.unreachable == nil }

func (l *link) owe() {
	if !l.inOwing {
		l.inOwing, l.endpoint.owing = true, append(l.endpoint.owing, l)
	}
}

// pay sends the hello and the credit that are due, and reports whether the link needs no more care.
func (l *link) pay(now time.Time) bool {
	if now.After(l.deadline) && l.pending() {
		l.settle(fmt.Errorf("no answer in %v on %s", patience, l.endpoint.device.description))
	}
	l.owesHello = l.owesHello && l.pending()
	if l.located && !l.dropped && !now.Before(l.nextTry) {
		if l.owesHello {
			err := l.transmit(message{kind: kindHello, payload: l.endpoint.device.name})
			if l.owesHello = err == errAgain; err != nil && !l.owesHello { //nolint:errorlint // check returns it bare
				l.settle(err)
			}
		}
		if l.owesCredit && l.transmit(message{kind: kindCredit, header: transport.Header{A: l.delivered}}) == nil {
			l.owesCredit, l.told = false, l.delivered
		}
		if l.owesHello || l.owesCredit {
			l.backOff(now)
		}
	}
	l.inOwing = !l.dropped && (l.pending() || l.owesCredit && l.located)
	return !l.inOwing
}

// backOff spaces out the tries, each of which may make the provider dial a peer that has gone.
func (l *link) backOff(now time.Time) {
	l.backoff = min(l.backoff+l.backoff/4+10*time.Microsecond, time.Second/4)
	l.nextTry = now.Add(l.backoff)
}

func (l *link) lose(err error) {
	l.fail(fmt.Errorf("lost the RDMA connection to host %s on %s: %w", l.hostName, l.endpoint.device.description, err))
}

func (l *link) fail(err error) {
	if !l.broken {
		l.broken = true
		l.endpoint.events = append(l.endpoint.events, event{kind: eventBroken, link: l, slot: noSlot, err: err})
	}
}

// Drop waits for the reads in flight. They fail at once if the peer's process has died, and when
// the device runs out of retries if its host has.
func (l *link) Drop() {
	e := l.endpoint
	e.mu.Lock()
	defer e.mu.Unlock()
	l.dropped, l.early = true, nil
	e.await(func() bool { return l.reads == 0 })
	l.release()
}
