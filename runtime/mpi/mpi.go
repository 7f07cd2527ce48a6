// Package mpi passes messages between the ranks of a job that gorun has started.
//
//	func main() {
//		mpi.Main(func(ctx context.Context, c *mpi.Comm) error {
//			sum := []float64{partial(c.Rank(), c.Size())}
//			return mpi.Allreduce(ctx, c, sum, sum, mpi.Sum)
//		})
//	}
//
// Arguments run: context, communicator, destination, source, peer or root, tag. Buffers are slices
// of any type without pointers, and travel as they are. Package value sends any other Go value.
//
// Point-to-point calls are safe from any goroutine, and messages between two ranks do not overtake.
// Once a call or its Wait returns, for whatever reason, nobody touches its buffer again.
// A context's end takes effect only before a match: a matched transfer finishes and succeeds.
package mpi

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime/debug"

	"github.com/gorun-mpi/gorun/runtime/bootstrap"
	"github.com/gorun-mpi/gorun/runtime/core"
)

var options = core.Options{Threaded: true}

// Main joins the job, runs f, and returns once every rank has finished. An error or a panic ends
// the whole job. Without a launcher the program is rank 0 of 1. A program calls Main or [Run] once,
// and its communicators end with that call.
func Main(f func(ctx context.Context, c *Comm) error) {
	job, err := bootstrap.Join()
	if err != nil {
		fmt.Fprintln(os.Stderr, "gorun:", err)
		os.Exit(1)
	}
	rt, err := core.Open(job, options)
	if err != nil {
		job.Abort(1, err.Error()) // so that it is said once, and not by every rank
		os.Exit(1)
	}
	if err = f(context.Background(), (*Comm)(rt.World())); err == nil {
		err = rt.Close()
	}
	if err != nil {
		rt.AbortFor(err)
		os.Exit(1)
	}
}

// Run is Main for a program that handles its own errors: it returns f's error, or its panic as one.
// To the other ranks, one that returns an error has died. Nothing else prints that error.
func Run(ctx context.Context, f func(ctx context.Context, c *Comm) error) (err error) {
	rt, err := join()
	if err != nil {
		return err
	}
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("rank %d: panic: %v\n%s", rt.World().Rank(), cause, debug.Stack())
		}
		if err != nil {
			err = errors.Join(err, rt.Abandon())
		}
	}()
	if err := f(ctx, (*Comm)(rt.World())); err != nil {
		return err
	}
	return rt.Close()
}

func join() (*core.Runtime, error) {
	job, err := bootstrap.Join()
	if err != nil {
		return nil, err
	}
	rt, err := core.Open(job, options)
	if err != nil {
		return nil, errors.Join(err, job.Close())
	}
	return rt, nil
}
