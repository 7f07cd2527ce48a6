// Package engine turns frames into messages: it matches sends with receives, chooses between the
// eager and rendezvous protocols, bounds what waits unreceived, and drives the transports.
// It is not part of the public API.
//
// One lock guards everything. Exported methods take it, but for those of [transport.Sink], which
// run inside a poll. Unexported methods expect it held unless they say otherwise.
package engine

import (
	"github.com/gorun-mpi/gorun/internal/cpu"
	"github.com/gorun-mpi/gorun/transport"
)

// Config ties an engine to its job.
type Config struct {
	Size      int  // how many peers to expect; it sizes their credit
	Crowded   bool // ranks outnumber CPUs, so spinning delays whoever is awaited
	Seat      int  // differs by one between neighbours on a host
	InProcess bool // the peers are goroutines, so waiting yields to Go's scheduler

	// Connect opens the link to a peer. It runs under the engine's lock.
	Connect func(transport.Peer) (transport.Link, error)

	// OnSignal receives what a peer passed to Signal, and OnBroken the loss of a link.
	// They run one at a time, in order, without the lock.
	OnSignal func(from transport.Peer, signal []byte)
	OnBroken func(peer transport.Peer, err error)

	// OnSleep runs, without the lock, each time that a wait for a message is about to sleep.
	OnSleep func(Envelope)
}

// Engine is one process's message engine. It is safe for use from many goroutines.
type Engine struct {
	mutex

	config    Config
	lookout   func() Look
	endpoints []transport.Endpoint
	pollFirst int // the endpoint that last had work
	turns     uint
	peers     []*peer // by process id; nil until first contact
	congested []*peer // those with something that their link has not yet taken
	window    int     // the credit that each peer starts with

	requests requestPool
	messages messagePool
	posted   postedReceives
	arrived  unexpectedMessages
	scratch  []byte // one frame's payload, on its way from a Packer to a link
	offer    offer  // likewise for the payload that announces a long message

	broken map[uint64]error   // contexts on which every call fails
	losses map[uint64][]error // deaths that no AnySource receive on a context has yet reported

	waiting
	background background
	events     eventQueue
	errands    []errand
	postponed  postponed

	sent, received uint64 // frames
	moving         int    // matched messages that are not yet whole
	detached       int    // sends that nobody will wait for
	closing        bool
	closed         bool
}

// New returns an engine, which is the sink for the endpoints that Start is then given.
func New(config Config) *Engine {
	return &Engine{
		mutex:   mutex{freed: make(chan struct{}, 1)},
		config:  config,
		waiting: waiting{seat: cpu.Seat{Number: config.Seat, Crowded: config.Crowded}},
		window:  creditWindow(config.Size),
		broken:  map[uint64]error{},
		losses:  map[uint64][]error{},
	}
}

// Start begins to drive the endpoints.
func (e *Engine) Start(endpoints []transport.Endpoint) {
	e.endpoints = endpoints
	e.startBackground()
}

// progress does one small piece of work and reports whether there was any. Doing no more than that
// leaves later messages in the transport until their receives are posted, which saves a copy.
func (e *Engine) progress() bool {
	worked := len(e.congested) > 0 && e.relieveCongestion()
	for range e.endpoints {
		if e.pollFirst++; e.pollFirst >= len(e.endpoints) {
			e.pollFirst = 0
		}
		if e.endpoints[e.pollFirst].Poll() {
			return true
		}
	}
	return worked
}

// progressWhereLikely is progress for a tight loop. Most turns go to the endpoint that last had work.
func (e *Engine) progressWhereLikely() bool {
	if e.turns++; e.turns%8 == 0 || len(e.congested) > 0 || e.closed {
		return e.progress()
	}
	return e.endpoints[e.pollFirst].Poll()
}
