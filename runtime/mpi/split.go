package mpi

import (
	"context"

	"github.com/gorun-mpi/gorun/runtime/core"
)

// Split returns a new communicator of the ranks that give the same color, ordered by key and then
// by their rank in c. A rank that gives a negative color joins none, and gets nil. It is a collective.
func (c *Comm) Split(ctx context.Context, color, key int) (*Comm, error) {
	part, err := c.core().Split(ctx, color, key)
	return (*Comm)(part), err
}

// Dup returns a new communicator of the same ranks, whose messages and collectives cannot be mixed
// up with c's. It is a collective, though one that does not wait for the other ranks.
func (c *Comm) Dup(context.Context) (*Comm, error) {
	twin, err := c.core().Dup()
	return (*Comm)(twin), err
}

// Start runs f in the background, and is the non-blocking form of every collective:
//
//	r := mpi.Start(c, func(ctx context.Context, c *mpi.Comm) error {
//		return mpi.Allreduce(ctx, c, total, partial, mpi.Sum)
//	})
//
// f gets a communicator of its own, like a Dup of c, which is closed when f returns. So Start is a
// collective on c, and c is free for others at once. The request's result is f's error, and f's
// context ends if the request's Wait is cancelled.
func Start(c *Comm, f func(ctx context.Context, c *Comm) error) Request {
	return Request{inner: c.core().Start(func(ctx context.Context, twin *core.Comm) error {
		return f(ctx, (*Comm)(twin))
	})}
}
