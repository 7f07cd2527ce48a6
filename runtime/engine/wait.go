package engine

import (
	"cmp"
	"context"
	"runtime"
	"time"

	"github.com/gorun-mpi/gorun/internal/cpu"
	"github.com/gorun-mpi/gorun/transport"
)

// Waiting has three stages: spin, yield the CPU between polls, and sleep.
const (
	pollsPerBreath = 64                    // between looks at the clock and the context
	spinTime       = 50 * time.Microsecond // longer than a peer on another CPU takes to answer
	patience       = 2 * time.Millisecond  // many times what it costs to be woken
	fewestYields   = 16                    // on a crowded host one yield can outlast all patience
	testsPerYield  = 1024                  // a program may test once for every few instructions of work
	mostSpinners   = 8                     // further goroutines sleep at once, and are served by these
)

// waiting is the engine's account of the goroutines that are inside a wait.
type waiting struct {
	seat     cpu.Seat
	spinners int
	sleepers []*sleeper
	watchers int    // sleepers that any frame wakes
	tasks    int    // functions that Go runs
	visits   uint64 // counts the calls that polled, to tell the background that it is not needed
	vain     int    // tests in a row that found nothing to do
	news     uint64 // counts the deaths, departures and broken contexts
}

// spin drives progress until reached is true, ctx ends, or nothing has happened for a long while.
// It gives up the lock now and then.
func (e *Engine) spin(ctx context.Context, reached func() bool) {
	var idleSince, busySince time.Duration
	polls, yields, yielding := 0, 0, e.seat.Contended()
	for !reached() {
		if yielding && e.progress() || !yielding && e.progressWhereLikely() {
			idleSince, yields, yielding = 0, 0, e.seat.Contended()
		} else if yielding {
			polls = pollsPerBreath
			yields++
		}
		if polls++; polls < pollsPerBreath && !e.wanted() {
			continue
		}
		polls = 0
		if reached() || ctx.Err() != nil || len(e.errands) > 0 && runsErrands(ctx) {
			return
		}
		now := clock()
		if idleSince == 0 {
			idleSince, busySince = now, cmp.Or(busySince, now)
			if ctx == HostContext && e.lookout != nil && now-busySince > lookInterval {
				return // or other traffic would keep the lookout from being asked
			}
		} else if idle := now - idleSince; idle > patience && yields >= fewestYields {
			return
		} else if idle > spinTime {
			yielding = true
		}
		e.breathe(yields > 0)
	}
}

var epoch = time.Now()

func clock() time.Duration { return time.Since(epoch) }

// breathe lets others have the lock and, if asked, the CPU. Go's scheduler is called only when a
// goroutine is known to want a turn, since calling it wakes a thread.
func (e *Engine) breathe(yield bool) {
	company := e.spinners > 1 || e.tasks > 0 || e.wanted() || e.config.InProcess
	if !company && !yield {
		return
	}
	e.unlock()
	if company {
		runtime.Gosched()
	}
	if yield && !e.config.InProcess {
		e.seat.Yield()
	}
	if e.wanted() || !e.tryLock() {
		e.lockInTurn()
	}
}

// Yield gives up the CPU, for a wait outside the engine.
func (e *Engine) Yield() {
	if e.config.InProcess {
		runtime.Gosched()
	} else {
		e.seat.Yield()
	}
}

// Contended reports whether a wait outside the engine should not spin.
func (e *Engine) Contended() bool { return e.seat.Contended() }

// glance makes progress for a call that must not wait. A caller that keeps finding nothing is
// waiting all the same, and yields as a wait would.
func (e *Engine) glance(reached func() bool) {
	if reached() {
		return
	}
	e.launchPostponed()
	e.visits++
	for polls := 0; polls < pollsPerBreath && e.progress(); polls++ {
		if e.vain = 0; reached() {
			return
		}
	}
	if e.vain++; e.vain%testsPerYield == 0 || e.tasks > 0 && e.vain%pollsPerBreath == 0 || e.seat.Contended() && e.vain%8 == 0 {
		e.breathe(true)
	}
}

// await returns once reached is true, or with ctx's error. Before each sleep, prepare tells the
// sleeper what to be woken by, or reports that there is no point in sleeping.
func (e *Engine) await(ctx context.Context, reached func() bool, prepare func(*sleeper) bool) error {
	e.launchPostponed()
	for {
		if e.visits++; e.spinners < mostSpinners {
			e.spinners++
			e.spin(ctx, reached)
			e.spinners--
		}
		if reached() {
			return nil
		}
		if err := e.pause(ctx, reached, prepare); err != nil {
			return err
		}
	}
}

// pause is what a wait does between spins.
func (e *Engine) pause(ctx context.Context, reached func() bool, prepare func(*sleeper) bool) error {
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case len(e.errands) > 0 && runsErrands(ctx):
		e.runErrands()
	default:
		if err := e.sleep(ctx, reached, prepare); err != nil && !reached() {
			return err
		}
	}
	return nil
}

// finish waits for a request and collects it.
func (e *Engine) finish(ctx context.Context, r *request) (Status, error) {
	if r.state != done && !e.settle(ctx, r) {
		return Status{}, ErrRequestUsed
	}
	return e.collect(r)
}

// settle waits until a request is done, and reports false if another goroutine collected it.
// If ctx ends it withdraws the request, and still waits: until then its buffer is in use.
func (e *Engine) settle(ctx context.Context, r *request) bool {
	id := r.id
	reached := func() bool { return r.state == done || r.id != id }
	prepare := func(s *sleeper) bool { return e.prepareFor(s, r) }
	if r.state == computing {
		e.runPostponed(ctx, r)
	}
	for !reached() {
		var err error
		if r.state == computing {
			err = e.pause(ctx, reached, prepare) // its goroutine does the spinning
		} else {
			err = e.await(ctx, reached, prepare)
		}
		if err != nil && !reached() {
			if e.withdraw(r, err); ctx == HostContext {
				ctx = interruptedHost
			} else {
				ctx = context.Background()
			}
		}
	}
	return r.id == id
}

// prepareFor has a request wake a sleeper, or fails it if its sender has gone for good.
// That is not done sooner because a program may post a receive that it means to cancel.
func (e *Engine) prepareFor(s *sleeper, r *request) bool {
	if (r.state == posted || r.state == probing) && r.peer != nil && r.peer.finished {
		e.complete(r, ErrRankFinished)
		return false
	}
	s.follow(r)
	return true
}

// WaitAny waits until one of n requests is done, and returns its index without collecting it.
// It passes over used requests, and returns -1 if there are no others. If ctx ends they all go on.
func WaitAny(ctx context.Context, n int, at func(i int) Request) (index int, err error) {
	var e *Engine
	for i := 0; i < n && e == nil; i++ {
		e = at(i).engine
	}
	if e == nil {
		return -1, nil
	}
	e.lock()
	defer e.unlock()
	err = e.await(ctx, func() bool {
		index = -1
		anyLive := false
		for i := range n {
			if r := e.requests.live(at(i).id); r != nil && r.state == done {
				index = i
				return true
			} else if r != nil {
				anyLive = true
			}
		}
		return !anyLive
	}, func(s *sleeper) bool {
		var hopeless *request
		for i := range n {
			if r := e.requests.pending(at(i).id); r == nil {
				continue
			} else if r.state == posted && r.peer != nil && r.peer.finished {
				hopeless = r
			} else {
				s.follow(r)
			}
		}
		return len(s.requests) > 0 || hopeless != nil && e.prepareFor(s, hopeless)
	})
	return index, err
}

// TestAny makes some progress, and returns the index of a request that is done, or -1. It collects none.
func (e *Engine) TestAny(ids []RequestID) (index int) {
	e.lock()
	e.glance(func() bool {
		for i, id := range ids {
			if r := e.requests.live(uint64(id)); r != nil && r.state == done {
				index = i
				return true
			}
		}
		index = -1
		return false
	})
	e.unlock()
	return index
}

// Condition is something outside the engine that a peer brings about, such as a flag in shared memory.
type Condition interface {
	// Ready runs in a tight loop, under the engine's lock.
	Ready() bool

	// Sleeping runs, without the lock, before each sleep. It must see to it that whoever makes
	// Ready true from then on calls Nudge. Any other frame may end the sleep too.
	Sleeping()
}

// Await drives progress until a condition holds. It fails if ctx ends or the envelope's context is
// broken. The envelope, and the peer, which may be AnyPeer, also describe the wait in snapshots.
func (e *Engine) Await(ctx context.Context, condition Condition, peer transport.Peer, about Envelope) (err error) {
	e.lock()
	ctxErr := e.await(ctx, func() bool {
		if condition.Ready() {
			err = nil
			return true
		}
		err = e.refusal(about.Context)
		return err != nil
	}, func(s *sleeper) bool {
		before := e.received
		e.unlock()
		condition.Sleeping()
		e.lock()
		if peer != AnyPeer && e.peer(peer).finished && !condition.Ready() {
			e.breakContext(about.Context, ErrRankFinished)
		}
		s.watch(Wait{Kind: ForCondition, Peer: peer, Envelope: about})
		return e.received == before // or else a nudge may have come and gone
	})
	e.unlock()
	if ctxErr != nil {
		return ctxErr
	}
	return err
}
