package mpi

import (
	"context"
	"errors"

	"github.com/gorun-mpi/gorun/runtime/core"
)

// Request is a call under way. Its result is returned once: after that it, and every copy of it,
// fails with ErrRequestUsed.
type Request struct {
	inner core.Request
	width int // of a receive's elements
}

// Wait returns the call's result. If ctx ends first, the call is cancelled unless it has been
// matched. Either way its buffer is free when Wait returns.
func (r Request) Wait(ctx context.Context) (Status, error) {
	status, err := r.inner.Wait(ctx)
	return inElements(r.inner.Comm(), status, r.width, err)
}

// Test returns the call's result if it is done, and does not wait.
func (r Request) Test() (status Status, done bool, err error) {
	s, done, err := r.inner.Test()
	if done {
		status, err = inElements(r.inner.Comm(), s, r.width, err)
	}
	return status, done, err
}

// WaitAll waits for every request, even after one has failed, and returns all their errors.
func WaitAll(ctx context.Context, requests ...Request) error {
	var errs []error
	for i := range requests {
		if _, err := requests[i].Wait(ctx); err != nil {
			errs = append(errs, err)
		}
	}
	return errors.Join(errs...)
}

// WaitAny returns the index and the result of a request that is done. It passes over those whose
// results have been returned, so it can be called on the same ones until the index is -1.
// If ctx ends first, the index is -1 too, and all requests are still under way.
func WaitAny(ctx context.Context, requests ...Request) (int, Status, error) {
	index, err := core.WaitAny(ctx, len(requests), func(i int) core.Request { return requests[i].inner })
	if err != nil || index < 0 {
		return -1, Status{}, err
	}
	status, err := requests[index].Wait(ctx)
	return index, status, err
}
