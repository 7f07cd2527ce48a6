package mpi

import (
	"context"
	"slices"

	"github.com/gorun-mpi/gorun/runtime/core"
)

// ErrRevoked is the cause of every failure on a communicator after [Comm.Revoke].
var ErrRevoked = core.ErrRevoked

// Failed returns the ranks that this one knows to have died, in ascending order.
//
// Only a job under `gorun --on-failure continue` outlives a death. There, calls that need a dead
// rank fail with [ErrRankFailed], as do the collectives of its communicators, and others carry on.
func (c *Comm) Failed() []int { return slices.Sorted(slices.Values(c.core().Failed())) }

// Revoke makes every call on c fail with [ErrRevoked] on every rank, now and later, except Agree,
// Shrink and Close. One rank calls it, to fetch the others out of calls that would wait for ever.
func (c *Comm) Revoke() error { return c.core().Revoke() }

// Agree reports whether every surviving rank gave true. All of them must call it, and all get the
// same answer, whoever dies meanwhile. If a rank of c is gone, they all get [ErrRankFailed] with it.
func (c *Comm) Agree(ctx context.Context, ok bool) (bool, error) {
	var flag uint32
	if ok {
		flag = 1
	}
	flag, err := c.core().Agree(ctx, flag)
	return flag != 0, err
}

// Shrink returns a new communicator of the surviving ranks, in their old order. All of them must
// call it, and all get the same ranks, among which may be one that has only just died.
func (c *Comm) Shrink(ctx context.Context) (*Comm, error) {
	survivors, err := c.core().Shrink(ctx)
	return (*Comm)(survivors), err
}
