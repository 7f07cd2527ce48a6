package collectives

import (
	"errors"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gorun-mpi/gorun/collectives/board"
)

// A network is the test double of a runtime. Its sends complete only when they are received, as
// long ones do, and it keeps count of what the costs in the algorithms' comments speak of.
type network struct {
	ranks []*endpoint

	mutex    sync.Mutex
	segments map[uint64][]byte
	views    int
}

type message struct {
	from  int
	data  Buffer
	round int // of the sender, when it sent
	taken chan error
}

// An endpoint is one rank's Group and Host.
type endpoint struct {
	*network
	rank    int
	options options

	inbox    sync.Mutex
	arrived  []*message
	doorbell chan struct{}

	sends    []*message
	receives []message
	held     atomic.Int64

	round     int // the longest chain of messages that has ended here
	bytesSent int
	partners  map[int]bool
}

type options struct {
	table    *table
	hosts    func(rank int) int // nil puts every rank on a host of its own
	crowded  bool
	cpus     int   // that the ranks claim to be spread over; zero if they do not know
	held     int64 // of boards, before the test's
	cannotAt int   // the rank, plus one, that can neither share nor attach
}

func oneHost(int) int { return 0 }

// run runs f as each of p ranks, and returns their endpoints.
func run(t *testing.T, p int, o options, f func(team *Team) error) []*endpoint {
	t.Helper()
	n := &network{segments: map[uint64][]byte{}}
	hosts := make([]int, p)
	for rank := range p {
		n.ranks = append(n.ranks, &endpoint{network: n, rank: rank, options: o, doorbell: make(chan struct{}, 1), partners: map[int]bool{}})
		if hosts[rank] = rank; o.hosts != nil {
			hosts[rank] = o.hosts(rank)
		}
	}
	results := make(chan error)
	for _, e := range n.ranks {
		go func() {
			team := newTeam(e, e.rank, p, o.table)
			e.held.Store(o.held)
			if team.table == nil {
				team.table = &standard
			}
			if o.hosts == nil && p > 100 {
				team.traits = networked // as settle would find, in p² time
			} else {
				team.settle(Place{Hosts: hosts, Host: e})
			}
			if err := errors.Join(f(team), team.Close()); err != nil {
				results <- fmt.Errorf("rank %d of %d: %w", e.rank, p, err)
				return
			}
			results <- nil
		}()
	}
	for range p {
		select {
		case err := <-results:
			if err != nil {
				t.Fatal(err)
			}
		case <-time.After(5 * time.Minute):
			t.Fatalf("%d ranks hang", p)
		}
	}
	for _, e := range n.ranks {
		if len(e.arrived) > 0 || e.held.Load() != o.held {
			t.Fatalf("rank %d of %d is left with %d messages and %d bytes of boards", e.rank, p, len(e.arrived), e.held.Load()-o.held)
		}
	}
	if n.views != 0 {
		t.Fatalf("%d views of boards were never released", n.views)
	}
	return n.ranks
}

func (e *endpoint) Send(to int, data Buffer) {
	m := &message{from: e.rank, data: data, round: e.round, taken: make(chan error, 1)}
	e.sends = append(e.sends, m)
	e.bytesSent += data.Size()
	e.partners[to] = true
	other := e.ranks[to]
	other.inbox.Lock()
	other.arrived = append(other.arrived, m)
	other.inbox.Unlock()
	e.Nudge(to)
}

func (e *endpoint) Receive(from int, into Buffer) {
	e.partners[from] = true
	e.receives = append(e.receives, message{from: from, data: into})
}

func (e *endpoint) Wait() (err error) {
	for len(e.receives) > 0 {
		waiting, missing := e.receives[:0], map[int]bool{}
		for _, r := range e.receives {
			var m *message
			if !missing[r.from] {
				m = e.take(r.from)
			}
			if m == nil {
				waiting, missing[r.from] = append(waiting, r), true
				continue
			}
			if e.round = max(e.round, m.round+1); m.data.Size() != r.data.Size() {
				m.taken <- fmt.Errorf("%d bytes were sent to rank %d, which expects %d", m.data.Size(), e.rank, r.data.Size())
			} else {
				m.taken <- Copy(r.data, m.data)
			}
		}
		if e.receives = waiting; len(waiting) > 0 {
			<-e.doorbell
		}
	}
	for _, m := range e.sends {
		err = errors.Join(err, <-m.taken)
	}
	e.sends = e.sends[:0]
	return err
}

func (e *endpoint) Abandon(cause error) error { return cause }

func (e *endpoint) take(from int) *message {
	e.inbox.Lock()
	defer e.inbox.Unlock()
	for i, m := range e.arrived {
		if m.from == from {
			e.arrived = append(e.arrived[:i], e.arrived[i+1:]...)
			return m
		}
	}
	return nil
}

// Await sleeps almost at once, so that a lost wake-up is a hang.
func (e *endpoint) Await(condition board.Condition) error {
	runtime.Gosched()
	for !condition.Ready() {
		if condition.Sleeping(); !condition.Ready() {
			<-e.doorbell
		}
	}
	return nil
}

func (e *endpoint) Nudge(rank int) {
	select {
	case e.ranks[rank].doorbell <- struct{}{}:
	default:
	}
}

func (e *endpoint) Yield() { runtime.Gosched() }

func (e *endpoint) Digest() uint64      { return 0 }
func (e *endpoint) Crowded() bool       { return e.options.crowded }
func (e *endpoint) Held() *atomic.Int64 { return &e.held }

func (e *endpoint) Contended() bool { return false }

func (e *endpoint) CPU() int {
	if e.options.cpus == 0 {
		return -1
	}
	return e.rank % e.options.cpus
}

func (e *endpoint) Share(size int) ([]byte, uint64, error) {
	key := uint64(e.rank + 1)
	e.mutex.Lock()
	e.segments[key] = make([]byte, size)
	e.mutex.Unlock()
	memory, err := e.Attach(key, size)
	return memory, key, err
}

func (e *endpoint) Attach(key uint64, size int) ([]byte, error) {
	if e.options.cannotAt == e.rank+1 {
		return nil, errors.New("no memory here")
	}
	e.mutex.Lock()
	defer e.mutex.Unlock()
	e.views++
	return e.segments[key][:size], nil
}

func (e *endpoint) Release([]byte, uint64) error {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	e.views--
	return nil
}
