package engine

import (
	"iter"

	"github.com/gorun-mpi/gorun/transport"
)

// refusal says why no call on a context may start, if that is so.
func (e *Engine) refusal(context uint64) error {
	if e.closed {
		return ErrClosed
	}
	if len(e.broken) == 0 {
		return nil
	}
	return e.broken[context]
}

// lossFor says why a receive from p, or from anyone if p is nil, must not wait.
func (e *Engine) lossFor(p *peer, context uint64) error {
	if p != nil {
		return p.lost
	}
	if len(e.losses) == 0 || len(e.losses[context]) == 0 {
		return nil
	}
	err := e.losses[context][0]
	e.losses[context] = e.losses[context][1:]
	return err
}

// unfinished yields every send and receive that is not done.
func (e *Engine) unfinished() iter.Seq[*request] {
	return func(yield func(*request) bool) {
		for _, r := range e.requests.all {
			if r.state != unused && r.state != done && r.state != computing && !yield(r) {
				return
			}
		}
	}
}

// Break makes every call on a context fail, now and later. Matched transfers still finish.
// The first error stands.
func (e *Engine) Break(context uint64, err error) {
	e.lock()
	defer e.unlock()
	e.breakContext(context, err)
}

func (e *Engine) breakContext(context uint64, err error) {
	if e.broken[context] != nil {
		return
	}
	e.broken[context] = err
	for r := range e.unfinished() {
		if r.envelope.Context == context {
			e.withdraw(r, err)
		}
	}
	e.spreadNews()
}

// Refusal returns the error with which calls on a context fail, or nil.
func (e *Engine) Refusal(context uint64) error {
	e.lock()
	defer e.unlock()
	return e.refusal(context)
}

// Forget drops what the engine knows of a context that will not be used again.
func (e *Engine) Forget(context uint64) {
	e.lock()
	defer e.unlock()
	delete(e.broken, context)
	delete(e.losses, context)
}

// Interrupt reports a death to a context's receives from any source: to those that wait now or,
// if none does, to the next that would have to.
func (e *Engine) Interrupt(context uint64, err error) {
	e.lock()
	defer e.unlock()
	told := false
	for r := range e.unfinished() {
		if r.peer == nil && r.envelope.Context == context {
			e.complete(r, err)
			told = true
		}
	}
	if !told {
		e.losses[context] = append(e.losses[context], err)
	}
	e.spreadNews()
}

// Acknowledge withdraws what Interrupt has kept for a context's next receives.
func (e *Engine) Acknowledge(context uint64) {
	e.lock()
	defer e.unlock()
	delete(e.losses, context)
}

// Finished notes that a peer will match no more messages, and that all of its own have arrived.
func (e *Engine) Finished(id transport.Peer) {
	e.lock()
	defer e.unlock()
	p := e.peer(id)
	p.finished = true
	for r := range e.unfinished() {
		if r.peer == p && r.state == offered {
			e.complete(r, ErrRankFinished)
		}
	}
	e.spreadNews()
}

// Lose fails everything that involves a peer, now and later, with err.
// Messages of its own that have arrived whole can still be received.
func (e *Engine) Lose(id transport.Peer, err error) {
	e.lock()
	defer e.unlock()
	p := e.peer(id)
	if p.link == nil && p.lost == nil && !e.closed {
		// It may have died in the middle of its first frame, which only Drop can clear away.
		// If no link can be made, it cannot have sent any.
		_ = e.connect(p)
	}
	e.lose(p, err)
}

func (e *Engine) lose(p *peer, err error) {
	if p.lost != nil {
		return
	}
	if p.lost, p.limits = err, (transport.Limits{}); p.link != nil {
		p.link.Drop()
	}
	p.backlog, p.pushes, p.flushing = queue[outgoing]{}, queue[outgoing]{}, false
	e.spoilArriving(p, err)
	for r := range e.unfinished() {
		if r.peer == p {
			e.complete(r, err)
		}
	}
	e.spreadNews()
}

// Broken notes the loss of a link. It is part of [transport.Sink].
func (e *Engine) Broken(id transport.Peer, cause error) {
	p := e.peer(id)
	if p.lost != nil {
		return
	}
	if p.leaving || p.finished || e.closing {
		e.lose(p, ErrRankFinished)
		return
	}
	err := &FailedError{Peer: id, Cause: cause}
	e.lose(p, err)
	if handler := e.config.OnBroken; handler != nil {
		e.notify(func() { handler(id, err) })
	}
}
