package engine

import (
	"context"
	"slices"
	"sync"

	"github.com/gorun-mpi/gorun/transport"
)

// Signal sends up to [transport.MinFrame] bytes to a peer's OnSignal, outside matching and credit.
// It does not wait, and does nothing if the peer is lost.
func (e *Engine) Signal(to transport.Peer, signal []byte) { e.postTo(to, frameSignal, signal) }

// Nudge wakes a peer that sleeps in Await.
func (e *Engine) Nudge(to transport.Peer) { e.postTo(to, frameEmpty, nil) }

func (e *Engine) postTo(to transport.Peer, kind frameKind, payload []byte) {
	e.lock()
	defer e.unlock()
	if !e.closed {
		e.post(e.peer(to), kind.header(0, 0, 0), payload)
	}
}

func (e *Engine) onSignal(p *peer, payload []byte) {
	if handler := e.config.OnSignal; handler != nil {
		signal := slices.Clone(payload)
		e.notify(func() { handler(p.id, signal) })
	}
}

// eventQueue holds calls to the Config's handlers, which cannot be made under the lock.
type eventQueue struct {
	pending queue[func()] // the first is running
	running sync.WaitGroup
}

func (e *Engine) notify(event func()) {
	q := &e.events
	idle := q.pending.empty()
	if q.pending.push(event); !idle {
		return
	}
	q.running.Go(func() {
		e.lock()
		defer e.unlock()
		for !q.pending.empty() {
			next := q.pending.front()
			e.unlock()
			next()
			e.lock()
			q.pending.pop()
		}
	})
}

// HostContext marks a call that C, R or Python makes. It never ends.
var HostContext context.Context = &hostContext{context.Background()}

// interruptedHost replaces HostContext once the lookout has ended a wait, whose task may yet need errands run.
var interruptedHost context.Context = &hostContext{context.Background()}

type hostContext struct{ context.Context }

func runsErrands(ctx context.Context) bool { return ctx == HostContext || ctx == interruptedHost }

type errand struct {
	run  func()
	done chan struct{}
}

// Errand has f run by a wait that was given HostContext, or by RunErrands, and returns after it.
// R's and Python's callbacks are safe only on a thread that is already inside the library.
func (e *Engine) Errand(f func()) {
	done := make(chan struct{})
	e.lock()
	e.errands = append(e.errands, errand{f, done})
	e.wakeIf(func(s *sleeper) bool { return s.host })
	e.unlock()
	<-done
}

// RunErrands runs the errands that are waiting, for a call that tests and does not wait.
func (e *Engine) RunErrands() {
	e.lock()
	defer e.unlock()
	e.runErrands()
}

func (e *Engine) runErrands() {
	for len(e.errands) > 0 {
		next := e.errands[0]
		e.errands = slices.Delete(e.errands, 0, 1)
		e.unlock()
		next.run()
		close(next.done)
		e.lock()
	}
}
