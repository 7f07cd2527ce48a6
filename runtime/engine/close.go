package engine

import (
	"context"
	"errors"
)

// Flush returns once every peer that can still be reached has all that was sent to it.
func (e *Engine) Flush(ctx context.Context) error {
	e.lock()
	defer e.unlock()
	prepare := func(s *sleeper) bool {
		s.watch(Wait{Kind: ForFlush, Peer: AnyPeer})
		return true
	}
	if err := e.await(ctx, func() bool { return e.detached == 0 }, prepare); err != nil {
		return err
	}
	var unconfirmed []*peer
	for _, p := range e.peers {
		if p != nil && p.link != nil && p.lost == nil {
			p.flushing = true
			unconfirmed = append(unconfirmed, p)
			e.post(p, frameFlush.header(0, 0, 0), nil)
		}
	}
	err := e.await(ctx, func() bool {
		for len(unconfirmed) > 0 && !unconfirmed[0].flushing {
			unconfirmed = unconfirmed[1:]
		}
		return len(unconfirmed) == 0
	}, prepare)
	e.closing = err == nil
	e.background.summon() // peers will want their own flushes confirmed
	return err
}

// Settle returns once the detached requests of a context have finished.
func (e *Engine) Settle(ctx context.Context, context uint64) error {
	e.lock()
	defer e.unlock()
	var awaited Wait
	return e.await(ctx, func() bool {
		for r := range e.unfinished() {
			if r.detached && r.envelope.Context == context {
				if awaited = (Wait{Kind: ForRecv, Peer: AnyPeer, Envelope: r.envelope}); r.sending {
					awaited.Kind, awaited.Peer = ForSend, r.peer.id
				}
				return false
			}
		}
		return true
	}, func(s *sleeper) bool {
		s.watch(awaited)
		return true
	})
}

// Close fails whatever is unfinished, closes the endpoints, and waits for the engine's goroutines.
func (e *Engine) Close() error {
	e.lock()
	if e.closed {
		e.unlock()
		return nil
	}
	e.closed = true
	for _, p := range e.peers {
		if p != nil {
			p.lost, p.backlog, p.pushes = ErrClosed, queue[outgoing]{}, queue[outgoing]{}
		}
	}
	for r := range e.unfinished() {
		e.conceal(r)
	}
	var errs []error
	for _, endpoint := range e.endpoints {
		errs = append(errs, endpoint.Close())
	}
	e.endpoints = nil
	for r := range e.unfinished() {
		e.complete(r, ErrClosed)
	}
	e.failPostponed(ErrClosed)
	e.spreadNews()
	e.unlock()

	if e.background.quit != nil {
		close(e.background.quit)
	}
	e.background.running.Wait()
	e.events.running.Wait()
	return errors.Join(errs...)
}
