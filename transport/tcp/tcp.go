// Package tcp carries frames over one TCP connection for each pair of processes.
// It is not part of the public API.
//
// Goroutines dial, accept and authenticate. The connection that a pair settles on then leaves
// Go's poller, and whoever calls Send and Poll makes the system calls, so that no message waits
// for a goroutine to be scheduled.
package tcp

import (
	"context"
	"errors"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gorun-mpi/gorun/internal/network"
	"github.com/gorun-mpi/gorun/transport"
)

// Driver opens TCP endpoints.
var Driver = transport.Driver{Name: "tcp", Preference: 10, Network: true, Open: open}

func init() { transport.Register(Driver) }

// linger is how long Close waits for peers that take nothing more of what was sent to them.
var linger = 2 * time.Second

type endpoint struct {
	config   transport.Config
	sink     transport.Sink
	placer   transport.Placer  // the sink, if it is one
	own      []network.Address // all of this host's addresses
	offered  []network.Address // those that peers may dial
	listener *net.TCPListener
	dialer   net.Dialer

	ctx     context.Context // ends with the endpoint
	cancel  context.CancelFunc
	workers sync.WaitGroup

	// gorun's lock guards these.
	poller   *poller
	live     map[int]*stream // by descriptor
	recent   *stream         // the last to bring data
	idle     int             // calls of Poll since then
	turn     int
	polling  bool
	spare    [][]byte // read buffers that no stream holds
	regions  uint64   // how many have been exposed
	attended []*stream

	// mu guards what follows and the sending side of every stream, which the goroutines that
	// connect and the timer that flushes also touch. It is never held while the Sink runs.
	mu       sync.Mutex
	streams  map[transport.Peer]*stream
	news     []*stream   // they need Poll's attention
	backlog  []*stream   // they may have bytes to write
	chores   atomic.Bool // news or backlog may have entries
	flusher  *time.Timer
	flushDue bool
	bell     bell
	sleepers int
	closed   bool
}

func open(config transport.Config, sink transport.Sink) (transport.Endpoint, error) {
	e := &endpoint{config: config, sink: sink, live: map[int]*stream{}, streams: map[transport.Peer]*stream{}}
	e.placer, _ = sink.(transport.Placer)
	if err := e.listen(); err != nil {
		return nil, err
	}
	var err error
	if e.poller, err = newPoller(); err != nil {
		return nil, errors.Join(err, e.listener.Close())
	}
	if e.bell, err = newBell(); err != nil {
		e.poller.close()
		return nil, errors.Join(err, e.listener.Close())
	}
	e.flusher = time.AfterFunc(time.Hour, e.flushLate)
	e.flusher.Stop()
	e.ctx, e.cancel = context.WithCancel(context.Background())
	e.workers.Go(e.acceptAll)
	e.workers.Go(e.watch)
	return e, nil
}

func (e *endpoint) Connect(to transport.Remote) (transport.Link, error) {
	if to.Peer == e.config.Self {
		return nil, errors.New("TCP does not connect a process to itself")
	}
	targets, err := e.targets(to)
	if err != nil {
		return nil, err
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	s := e.stream(to.Peer)
	if s.wire == nil && !s.mute {
		e.workers.Go(func() { s.dial(to.HostName, targets) })
	}
	return s, nil
}

// stream returns the stream to a peer, connected or not. The caller holds mu.
func (e *endpoint) stream(peer transport.Peer) *stream {
	s := e.streams[peer]
	if s == nil {
		s = &stream{endpoint: e, peer: peer, settled: make(chan struct{}), exposed: map[uint64][]byte{}}
		e.streams[peer] = s
	}
	return s
}

func (e *endpoint) Close() error {
	if e.closed {
		return nil
	}
	e.sayGoodbye()
	e.cancel()
	err := e.listener.Close()
	e.mu.Lock()
	e.closed = true
	e.flusher.Stop()
	e.ring()
	if e.sleepers == 0 {
		e.bell.close()
	}
	e.mu.Unlock()
	e.workers.Wait()
	for _, s := range e.streams {
		s.Drop()
	}
	e.poller.close()
	return err
}

// sayGoodbye tells each peer that the end of its stream is no accident, and waits for the
// network to take everything: closing a socket that has unread input throws its output away.
func (e *endpoint) sayGoodbye() {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, s := range e.streams {
		s.refuse(func(reply) bool { return true })
		if !s.mute && (s.wire != nil || s.queue.Len() > 0) {
			s.enqueue(record{kind: kindGoodbye})
		}
	}
	discarded := e.borrow()
	for last, moved := -1, time.Now(); time.Since(moved) < linger; {
		unsent := 0
		for _, s := range e.streams {
			s.flush()
			unsent += s.queue.Len()
			if s.wire == nil || s.mute {
				continue
			}
			// A peer that is closing too waits for room in turn.
			if _, err := s.wire.read(nil, discarded); err != nil {
				s.silence()
			}
			unsent += s.socket.unsent()
		}
		if unsent == 0 {
			return
		}
		if unsent != last {
			last, moved = unsent, time.Now()
		}
		e.mu.Unlock()
		time.Sleep(time.Millisecond)
		e.mu.Lock()
	}
}
