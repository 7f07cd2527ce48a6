package calls

import (
	"context"
	"errors"

	"github.com/gorun-mpi/gorun/bindings/c/abi"
	"github.com/gorun-mpi/gorun/runtime/core"
)

// Request is an operation under way, or a persistent one. Its handle is made with it, and the
// object is reused once the handle has gone.
type Request struct {
	handle
	operation
}

type operation struct {
	comm  *Comm
	core  core.Request
	state requestState

	// The result, once the request is collected.
	message core.Status
	err     error

	finish      func(*Request)               // may change the result; it runs once, inside an MPI call
	restart     func() (core.Request, error) // of a persistent request
	dispose     func() error                 // runs when a persistent request is freed
	generalized *generalized
	collective  bool // it cannot be cancelled
}

type requestState uint8

const (
	inactive  requestState = iota // a persistent request between its uses
	pending                       // the core has the result, or will have
	collected                     // the result is here, and the program has yet to complete the request
)

// sentRequest stands for every send that was over when its call returned. It never changes.
var sentRequest *Request

func predefineRequests() {
	Requests.open("Request", "MPI_REQUEST_NULL")
	sentRequest = Requests.take()
	sentRequest.operation = operation{comm: self, state: collected, message: core.Status{Source: abi.ProcNull, Tag: abi.AnyTag}}
	Messages.open("Message", "MPI_MESSAGE_NULL")
	noProcessMessage = Messages.predefine(abi.MessageNoProc, &Message{})
}

// started returns a request for an operation that has begun.
func (c *Comm) started(request core.Request) *Request {
	r := Requests.take()
	r.comm, r.core, r.state = c, request, pending
	return r
}

// persistent returns a request that start begins again and again.
func (c *Comm) persistent(start func() (core.Request, error)) *Request {
	r := Requests.take()
	c.hold()
	r.comm, r.restart, r.dispose = c, start, c.drop
	return r
}

func (r *Request) recycle() {
	if r != sentRequest {
		r.operation = operation{}
		Requests.recycle(&r.handle)
	}
}

func (r *Request) active() bool { return r != nil && r.state != inactive }

// wait returns once an active request is collected.
func (r *Request) wait() {
	if r.state == pending {
		r.collect(r.core.Wait(host))
	}
}

// test reports whether an active request is collected, after making some progress.
func (r *Request) test() bool {
	if r.state == pending {
		if message, done, err := r.core.Test(); done {
			r.collect(message, err)
		}
	}
	return r.state == collected
}

func (r *Request) collect(message core.Status, err error) {
	r.state, r.message, r.err = collected, message, err
	if r.finish != nil {
		r.finish(r)
	}
}

// report gives the result of a collected request.
func (r *Request) report(status Status) error {
	switch {
	case r.generalized != nil:
		return r.generalized.query(status)
	case r.err == nil:
		status.set(r.message.Source, r.message.Tag, r.message.Size)
		return nil
	case errors.Is(r.err, context.Canceled):
		if status.set(abi.AnySource, abi.AnyTag, 0); status != 0 {
			status.setPrivate(0, true)
		}
		return nil
	}
	return r.comm.on(status.received(r.message, r.err))
}

// complete gives the result of a collected request, which is element i of an array, and retires it.
func (r *Request) complete(array RequestArray, i int, status Status) error {
	err := r.report(status)
	if r.restart != nil {
		r.state = inactive
		return err
	}
	if r.generalized != nil {
		err = errors.Join(r.generalized.free(), err)
	}
	array.setNative(i, Requests.null)
	r.recycle()
	return err
}

// only returns the request that a pointer refers to, which is nil for MPI_REQUEST_NULL if that is allowed.
func only(request RequestArray, nullable bool) (*Request, error) {
	if request.Address == 0 {
		return nil, fail(abi.ErrArg, "request is NULL")
	}
	return request.At(0, nullable)
}

// Start begins a persistent request.
func Start(request RequestArray) error { return Startall(1, request) }

// Startall begins persistent requests.
func Startall(n int, requests RequestArray) error {
	if err := checkArray(requests.Address, n); err != nil {
		return err
	}
	for i := range n {
		r, err := requests.At(i, false)
		if err != nil {
			return err
		}
		if r.active() {
			return r.comm.on(fail(abi.ErrRequest, "the request is not persistent, or is active already"))
		}
		if r.core, err = r.restart(); err != nil {
			return r.comm.on(err)
		}
		r.state = pending
	}
	return nil
}

// Cancel withdraws an operation if it has not been matched.
func Cancel(request RequestArray) error {
	r, err := only(request, false)
	switch {
	case err != nil:
		return err
	case r.generalized != nil:
		return r.generalized.cancel()
	case r.collective:
		return r.comm.on(fail(abi.ErrRequest, "a collective cannot be cancelled"))
	case r.state == pending:
		r.core.Cancel()
	}
	return nil
}

// RequestFree gives up a request. Its operation goes on.
func RequestFree(request RequestArray) error {
	r, err := only(request, false)
	if err != nil {
		return err
	}
	request.setNative(0, Requests.null)
	if r.generalized != nil {
		return r.generalized.abandon(r)
	}
	if r.state == pending {
		r.core.Detach()
	}
	if r.dispose != nil {
		err = r.comm.on(r.dispose())
	}
	r.recycle()
	return err
}
