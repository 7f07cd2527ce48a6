package core

import (
	"context"
	"errors"

	"github.com/gorun-mpi/gorun/internal/control"
	"github.com/gorun-mpi/gorun/runtime/engine"
)

// Request is a call under way. Once its result has been returned, it and all copies of it answer
// only with ErrRequestUsed, as does the zero Request.
type Request struct {
	comm *Comm
	id   engine.RequestID
	to   int32 // of a send
	kind requestKind
}

func (r Request) inner() engine.Request {
	if r.comm == nil {
		return engine.Request{}
	}
	return r.comm.rt.engine.Request(r.id)
}

type requestKind uint8

const (
	otherRequest requestKind = iota // its errors are complete as they are
	sendRequest
	recvRequest
	endedRequest // like otherRequest, but there was never anything to wait for
)

// Go runs f in the background, as a request. Cancelling the request ends f's context.
func (c *Comm) Go(f func(context.Context) error) Request {
	return Request{id: c.rt.engine.Go(f).ID(), comm: c}
}

// Soon is Go for a short f, which the next Wait may then run itself.
func (c *Comm) Soon(f func(context.Context) error) Request {
	return Request{id: c.rt.engine.Soon(f).ID(), comm: c}
}

// Completed returns a request that has ended already, with err or, if that is nil, with no message.
func (c *Comm) Completed(err error) Request {
	return Request{id: c.rt.engine.Completed(err).ID(), comm: c, kind: endedRequest}
}

// ID is the request's name in the engine.
func (r Request) ID() engine.RequestID { return r.id }

// Comm is the communicator that the request was started on.
func (r Request) Comm() *Comm { return r.comm }

func (r Request) result(s engine.Status, err error) (Status, error) {
	switch {
	case err == nil && r.kind == recvRequest:
		return statusOf(s), nil
	case err == nil:
		return noMessage, nil
	case r.comm == nil:
		return noMessage, &Error{Op: "Wait", Rank: NoRank, Peer: NoRank, Tag: NoTag, Err: err}
	case errors.Is(err, ErrRequestUsed):
		return noMessage, r.comm.Fail("Wait", NoRank, NoTag, err)
	case r.kind == sendRequest:
		return noMessage, r.comm.Fail("Send", int(r.to), int(s.Tag), err)
	case r.kind == recvRequest:
		return statusOf(s), r.comm.Fail("Recv", int(s.Source), int(s.Tag), err)
	}
	return noMessage, err
}

// Wait returns the result. If ctx ends first it cancels the call, if that is still possible.
func (r Request) Wait(ctx context.Context) (Status, error) {
	start := r.now()
	status, err := r.inner().Wait(ctx)
	if start != untraced {
		r.trace("Wait", start, status, err)
	}
	return r.result(status, err)
}

// Test makes some progress, and returns the result if the call is done.
func (r Request) Test() (Status, bool, error) {
	start := r.now()
	status, done, err := r.inner().Test()
	if start != untraced && done { // the polls before would swamp a timeline
		r.trace("Test", start, status, err)
	}
	return r.tested(status, done, err)
}

// Peek is Test, but leaves the result to be returned again.
func (r Request) Peek() (Status, bool, error) { return r.tested(r.inner().Peek()) }

func (r Request) tested(s engine.Status, done bool, err error) (Status, bool, error) {
	if !done {
		return Status{}, false, nil
	}
	status, err := r.result(s, err)
	return status, true, err
}

// Cancel withdraws the call unless it has been matched. Its result, which must still be collected,
// is context.Canceled if that worked.
func (r Request) Cancel() { r.inner().Cancel() }

// Detach gives up the result. The call goes on.
func (r Request) Detach() { r.inner().Detach() }

// WaitAny waits until one of n requests is done, and returns its index without collecting it.
// It passes over used requests, and returns -1 if there are no others. If ctx ends they all go on.
func WaitAny(ctx context.Context, n int, at func(i int) Request) (int, error) {
	var first Request
	for i := 0; i < n && first.comm == nil; i++ {
		first = at(i)
	}
	if start := first.now(); start != untraced {
		defer first.comm.traceCall("WaitAny", control.SpanPrelude, start)
	}
	return engine.WaitAny(ctx, n, func(i int) engine.Request { return at(i).inner() })
}
