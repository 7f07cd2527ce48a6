package engine

import (
	"context"
	"errors"

	"github.com/gorun-mpi/gorun/transport"
)

// state is where a request stands.
type state uint8

const (
	unused state = iota
	done

	queued    // a send of which nothing has left
	streaming // an eager send that has begun
	offered   // a send that waits for its receiver
	pushing   // a send that was accepted

	posted    // a receive that waits for a message
	probing   // the same, but it will claim the message and not read it
	filling   // a receive to which data is on its way
	fetching  // a receive that copies from the sender's buffer
	computing // a function that Go runs
)

// request is one operation, from its start until its result is collected.
type request struct {
	id uint64 // its index in the pool, and above that a count of its uses
	operation
	entry entry[request] // its place among the posted receives
}

type operation struct {
	state    state
	mode     Mode
	pattern  pattern
	indexed  bool // of a posted receive: entry is in the hash table
	sending  bool
	exposed  bool // the peer may fetch from region
	detached bool

	peer     *peer // nil for a receive from any source, until it matches
	envelope Envelope
	buffer   Buffer
	size     int // of the message
	length   int // how much of it will travel
	moved    int // how much of that has
	partner  uint64
	region   transport.Region
	sequence uint64

	claimed    *message
	stop       context.CancelCauseFunc
	withdrawal error // why it is being cancelled
	err        error
	sleeper    *sleeper
}

// requestPool gives every request an id that can travel, and that a later use does not answer to.
type requestPool struct {
	all  []*request
	free []*request
}

const oneUse = 1 << 32

func (p *requestPool) get() *request {
	last := len(p.free) - 1
	if last < 0 {
		r := &request{id: oneUse | uint64(len(p.all))}
		p.all = append(p.all, r)
		return r
	}
	r := p.free[last]
	p.free = p.free[:last]
	return r
}

func (p *requestPool) put(r *request) {
	r.operation = operation{}
	if r.id += oneUse; r.id < oneUse {
		r.id += oneUse // no id is 0
	}
	p.free = append(p.free, r)
}

// live returns the request that has an id, or nil if its result has been collected.
func (p *requestPool) live(id uint64) *request {
	if index := int(uint32(id)); index < len(p.all) && p.all[index].id == id && p.all[index].state != unused {
		return p.all[index]
	}
	return nil
}

// pending is live for requests that are not yet done.
func (p *requestPool) pending(id uint64) *request {
	if r := p.live(id); r != nil && r.state != done {
		return r
	}
	return nil
}

// expecting returns the request that a peer's frame names, if it is in the state that the frame implies.
func (e *Engine) expecting(p *peer, id uint64, s state) *request {
	if r := e.requests.live(id); r != nil && r.peer == p && r.state == s {
		return r
	}
	return nil
}

// complete ends a request, whatever its state. The first error stands.
func (e *Engine) complete(r *request, err error) {
	switch r.state {
	case posted, probing:
		e.posted.remove(r)
	case filling, fetching:
		e.moving--
	}
	e.conceal(r)
	if r.state = done; r.err == nil {
		r.err = err
	}
	if r.sleeper != nil {
		e.wake(r.sleeper)
	}
	if r.detached {
		if r.sending {
			e.detached--
		}
		e.wakeWatchers()
		e.requests.put(r)
	}
}

// failed returns a request that is done before it began.
func (e *Engine) failed(r *request, err error) *request {
	r.state, r.err = done, err
	return r
}

// collect returns the result of a request that is done, and recycles it.
func (e *Engine) collect(r *request) (Status, error) {
	status, err := r.envelope.status(r.size), r.err
	e.requests.put(r)
	return status, err
}

// Request is an operation under way. Once its result has been returned, it and all copies of it
// answer only with ErrRequestUsed, as does the zero Request.
type Request struct {
	engine *Engine
	id     uint64
}

// RequestID names a request among its engine's.
type RequestID uint64

// ID is all that a caller who knows the engine needs to keep.
func (h Request) ID() RequestID { return RequestID(h.id) }

// Request is the reverse of [Request.ID].
func (e *Engine) Request(id RequestID) Request { return Request{e, uint64(id)} }

func (e *Engine) handle(r *request) Request { return Request{e, r.id} }

// acquire takes the lock and returns the request, or returns nil without the lock.
func (h Request) acquire() *request {
	if h.engine == nil {
		return nil
	}
	h.engine.lock()
	r := h.engine.requests.live(h.id)
	if r == nil {
		h.engine.unlock()
	}
	return r
}

// Wait returns the result. If ctx ends first it cancels the operation, if that is still possible.
func (h Request) Wait(ctx context.Context) (Status, error) {
	r := h.acquire()
	if r == nil {
		return Status{}, ErrRequestUsed
	}
	status, err := h.engine.finish(ctx, r)
	h.engine.unlock()
	return status, err
}

// Test makes some progress, and returns the result if the operation is done.
func (h Request) Test() (status Status, finished bool, err error) { return h.test(true) }

// Peek is Test, but leaves the result to be returned again.
func (h Request) Peek() (status Status, finished bool, err error) { return h.test(false) }

func (h Request) test(collect bool) (status Status, finished bool, err error) {
	r := h.acquire()
	if r == nil {
		return Status{}, true, ErrRequestUsed
	}
	e := h.engine
	defer e.unlock()
	e.glance(func() bool { return r.id != h.id || r.state == done })
	switch {
	case r.id != h.id:
		return Status{}, true, ErrRequestUsed
	case r.state != done:
		return Status{}, false, nil
	case !collect:
		return r.envelope.status(r.size), true, r.err
	}
	status, err = e.collect(r)
	return status, true, err
}

// Cancel withdraws the operation unless it has been matched. Its result, which must still be
// collected, is context.Canceled if that worked.
func (h Request) Cancel() {
	if r := h.acquire(); r != nil {
		if errors.Is(r.err, ErrRankFinished) {
			r.err = context.Canceled // nothing was matched, which is all that the caller wants
		}
		h.engine.withdraw(r, context.Canceled)
		h.engine.unlock()
	}
}

// Detach gives up the result. The operation goes on.
func (h Request) Detach() {
	r := h.acquire()
	if r == nil {
		return
	}
	defer h.engine.unlock()
	if r.state == done {
		h.engine.requests.put(r)
	} else if !r.detached {
		if r.detached = true; r.sending {
			h.engine.detached++
		}
	}
}

// withdraw starts to end a request with an error, unless it is too late for that.
func (e *Engine) withdraw(r *request, why error) {
	if r.withdrawal != nil {
		return
	}
	r.withdrawal = why
	switch r.state {
	case queued, posted, probing:
		e.complete(r, why)
	case offered:
		e.post(r.peer, frameCancel.header(r.envelope.Context, uint64(keyOf(&r.envelope).address), r.id), nil)
	case computing:
		e.launchPostponed()
		r.stop(why)
	}
}

// taskKey marks the context of a function that Go runs.
type taskKey struct{}

// Go runs f on a goroutine, as a request. Cancelling the request ends f's context.
func (e *Engine) Go(f func(context.Context) error) Request {
	e.lock()
	defer e.unlock()
	r := e.requests.get()
	e.launch(r, f)
	return e.handle(r)
}

func (e *Engine) launch(r *request, f func(context.Context) error) {
	ctx, stop := context.WithCancelCause(context.WithValue(context.Background(), taskKey{}, true))
	r.state, r.stop = computing, stop
	e.tasks++
	go func() {
		err := f(ctx)
		stop(nil)
		e.lock()
		defer e.unlock()
		e.tasks--
		e.complete(r, err)
	}()
}

// Completed returns a request that is done already, with a result of err.
func (e *Engine) Completed(err error) Request {
	e.lock()
	defer e.unlock()
	return e.handle(e.failed(e.requests.get(), err))
}
