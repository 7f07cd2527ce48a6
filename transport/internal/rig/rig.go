// Package rig drives single endpoints, for the tests of what one transport does when things go
// wrong. It is not part of the public API.
package rig

import (
	"slices"
	"testing"
	"time"

	"github.com/gorun-mpi/gorun/transport"
)

// Frame is a frame that has been delivered.
type Frame struct {
	Header  transport.Header
	Payload []byte
}

// Node is an endpoint and a sink that keeps what it hears.
type Node struct {
	Endpoint transport.Endpoint
	Frames   []Frame
	Fetches  map[uint64]error
	Failure  error // the last link to break
	MayBreak bool  // otherwise that fails the test

	t      testing.TB
	self   transport.Peer
	links  map[*Node]transport.Link
	closed bool
}

// Open opens an endpoint, until the test ends.
func Open(t testing.TB, driver transport.Driver, config transport.Config) *Node {
	t.Helper()
	n := &Node{Fetches: map[uint64]error{}, t: t, self: config.Self, links: map[*Node]transport.Link{}}
	var err error
	if n.Endpoint, err = driver.Open(config, n); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(n.Close)
	return n
}

func (n *Node) Deliver(_ transport.Peer, header transport.Header, payload []byte) {
	n.Frames = append(n.Frames, Frame{header, slices.Clone(payload)})
}

func (n *Node) Fetched(ticket uint64, err error) { n.Fetches[ticket] = err }

func (n *Node) Broken(peer transport.Peer, err error) {
	if n.Failure = err; !n.MayBreak {
		n.t.Fatalf("the link from %d to %d broke: %v", n.self, peer, err)
	}
}

// Poll does nothing once the node is closed.
func (n *Node) Poll() bool { return !n.closed && n.Endpoint.Poll() }

// Close closes the endpoint, once.
func (n *Node) Close() {
	if !n.closed {
		n.closed = true
		if err := n.Endpoint.Close(); err != nil {
			n.t.Error(err)
		}
	}
}

// Link returns the link to another node of the same host.
func (n *Node) Link(to *Node) transport.Link {
	if n.links[to] == nil {
		n.links[to] = n.Connect(to.self, to.Endpoint.Address())
	}
	return n.links[to]
}

// Connect returns a new link to whatever is at an address, on a host called b.
func (n *Node) Connect(peer transport.Peer, address []byte) transport.Link {
	link, err := n.Endpoint.Connect(transport.Remote{Peer: peer, HostName: "b", Address: address})
	if err != nil {
		n.t.Fatal(err)
	}
	return link
}

// Until polls the nodes until done reports true, and panics if that takes minutes.
func Until(done func() bool, nodes ...*Node) {
	for start := time.Now(); !done(); {
		if time.Since(start) > 2*time.Minute {
			panic("rig: gave up waiting")
		}
		worked := false
		for _, n := range nodes {
			worked = n.Poll() || worked
		}
		if !worked {
			time.Sleep(50 * time.Microsecond)
		}
	}
}

// Introduce passes a frame each way, and forgets them.
func Introduce(a, b *Node) {
	Until(func() bool { return a.Link(b).Send(transport.Header{}, nil, false) }, a, b)
	Until(func() bool { return b.Link(a).Send(transport.Header{}, nil, false) }, a, b)
	Until(func() bool { return len(a.Frames) > 0 && len(b.Frames) > 0 }, a, b)
	a.Frames, b.Frames = nil, nil
}
