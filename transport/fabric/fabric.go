// Package fabric carries frames over InfiniBand, RoCE, EFA, Omni-Path and Slingshot, through a
// libfabric that it loads at run time. It is not part of the public API.
//
// Frames are copied through registered slots. Long messages are read by RDMA, with no copy.
// A link is tentative until the peer has answered a hello, which a goroutine does for a busy rank.
package fabric

import (
	"bytes"
	"fmt"
	"sync"
	"time"

	"github.com/gorun-mpi/gorun/transport"
)

// Driver opens libfabric endpoints.
var Driver = transport.Driver{Name: "fabric", Preference: 50, Network: true, Open: open}

func init() { transport.Register(Driver) }

// linger bounds the wait for operations in flight, which libfabric cannot cancel.
const linger = 5 * time.Second

type endpoint struct {
	config  transport.Config
	sink    transport.Sink
	closing chan struct{}
	tending sync.WaitGroup
	handled []event // Poll's own

	// mu guards the device, the links and all that follows, since Sleep and the goroutine that
	// tends the device run without gorun's lock. It is never held while the Sink runs.
	mu        sync.Mutex
	device    *device
	links     map[transport.Peer]*link
	owing     []*link // they have a hello or a credit to send, or await an answer
	unposted  []int   // receive slots
	freeSends []int
	freeReads []int
	sending   [sendSlots]sent
	reading   [readSlots]*fetch
	fetches   []*fetch // they wait for a slot
	exposed   map[uint64]exposure
	ended     []completion
	events    []event // for the Sink
	refused   bool    // a Send has reported false
	stirred   bool    // and might now succeed
	polled    bool    // since the device was last tended
	closed    bool
}

func open(config transport.Config, sink transport.Sink) (transport.Endpoint, error) {
	d, err := openBest(config)
	if err != nil {
		return nil, err
	}
	e := &endpoint{
		config: config, sink: sink, device: d, closing: make(chan struct{}),
		links: map[transport.Peer]*link{}, exposed: map[uint64]exposure{},
	}
	for slot := range allSlots {
		switch {
		case slot < receiveSlots:
			e.unposted = append(e.unposted, slot)
		case slot < bufferSlots:
			e.freeSends = append(e.freeSends, slot)
		default:
			e.freeReads = append(e.freeReads, slot)
		}
	}
	if err := e.post(); len(e.unposted) == receiveSlots {
		_ = d.close() // the first failure is the one to tell
		return nil, fmt.Errorf("cannot receive on %s: %w", d.description, err)
	}
	e.tending.Go(e.tend)
	return e, nil
}

func (e *endpoint) Describe() string { return e.device.description }

func (e *endpoint) Address() []byte { return append([]byte(e.device.dialect+" "), e.device.name...) }

func (e *endpoint) Connect(to transport.Remote) (transport.Link, error) {
	dialect, name, _ := bytes.Cut(to.Address, []byte(" "))
	if string(dialect) != e.device.dialect {
		return nil, fmt.Errorf("its provider is %.40q and this host's is %q", dialect, e.device.dialect)
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	l := e.link(to.Peer)
	l.hostName, l.deadline, l.owesHello = to.HostName, time.Now().Add(patience), true
	// The peer's own attempt may succeed, so this is not an error of Connect: see TentativeLink.
	l.unreachable = l.locate(name)
	l.owe()
	return l, nil
}

// link returns the link to a peer, which Connect may not have been called for.
func (e *endpoint) link(peer transport.Peer) *link {
	l := e.links[peer]
	if l == nil {
		secret, self := e.config.Secret, e.config.Self
		l = &link{endpoint: e, peer: peer, tokenOut: tokenFor(secret, self, peer), tokenIn: tokenFor(secret, peer, self)}
		e.links[peer] = l
	}
	return l
}

func (e *endpoint) Close() error {
	if e.closed {
		return nil
	}
	close(e.closing)
	e.tending.Wait()
	e.mu.Lock()
	defer e.mu.Unlock()
	e.closed, e.owing = true, nil
	e.await(func() bool {
		for _, l := range e.links {
			if l.reads > 0 || l.frames > 0 && !l.dropped {
				return false
			}
		}
		return true
	})
	for e.progress(false) { // providers are at their safest when they close with empty queues
	}
	for _, l := range e.links {
		l.release()
	}
	return e.device.close()
}
