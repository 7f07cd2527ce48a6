package mpi_test

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/gorun-mpi/gorun/runtime/mpi"
	"github.com/gorun-mpi/gorun/runtime/mpi/internal/example"
)

// Without a launcher, a program is rank 0 of 1. In the other examples, example.Gorun(N, f) stands
// for `gorun -np N` on a program that calls mpi.Main(f).
func ExampleMain() {
	mpi.Main(func(_ context.Context, c *mpi.Comm) error {
		fmt.Println("rank", c.Rank(), "of", c.Size())
		return nil
	})
	// Output: rank 0 of 1
}

func ExampleRun() {
	err := mpi.Run(context.Background(), func(ctx context.Context, c *mpi.Comm) error {
		return mpi.Send(ctx, c, []int{1}, 5, 0)
	})
	if failure, ok := errors.AsType[*mpi.Error](err); ok {
		fmt.Println(failure.Op, failure.Peer, errors.Is(err, mpi.ErrRank))
	}
	// Output: Send 5 true
}

func ExampleSend() {
	type particle struct{ X, Y, Mass float64 }
	const tag = 7
	example.Gorun(2, func(ctx context.Context, c *mpi.Comm) error {
		if c.Rank() == 0 {
			return mpi.Send(ctx, c, []particle{{1, 2, 0.5}, {3, 4, 0.25}}, 1, tag)
		}
		particles := make([]particle, 100)
		status, err := mpi.Recv(ctx, c, particles, mpi.AnySource, tag)
		fmt.Println(particles[:status.Count], "from", status.Source)
		return err
	})
	// Output: [{1 2 0.5} {3 4 0.25}] from 0
}

func ExampleRecv_timeout() {
	example.Gorun(1, func(ctx context.Context, c *mpi.Comm) error {
		ctx, cancel := context.WithTimeout(ctx, time.Millisecond)
		defer cancel()
		_, err := mpi.Recv(ctx, c, make([]byte, 1), mpi.AnySource, mpi.AnyTag)
		fmt.Println(err)
		return nil
	})
	// Output: rank 0: Recv(from any rank, any tag): context deadline exceeded
}

func ExampleSendrecv() {
	example.Gorun(3, func(ctx context.Context, c *mpi.Comm) error {
		left, right := (c.Rank()+c.Size()-1)%c.Size(), (c.Rank()+1)%c.Size()
		got := []int{0}
		_, err := mpi.Sendrecv(ctx, c, got, []int{10 * c.Rank()}, left, right, 0)
		fmt.Println("rank", c.Rank(), "got", got)
		return err
	})
	// Unordered output:
	// rank 0 got [20]
	// rank 1 got [0]
	// rank 2 got [10]
}

func ExampleIrecv() {
	example.Gorun(2, func(ctx context.Context, c *mpi.Comm) error {
		other, theirs := 1-c.Rank(), make([]int, 1)
		receiving, sending := mpi.Irecv(c, theirs, other, 0), mpi.Isend(c, []int{c.Rank()}, other, 0)
		// Work that touches neither buffer goes here.
		err := mpi.WaitAll(ctx, receiving, sending)
		fmt.Println("rank", c.Rank(), "got", theirs)
		return err
	})
	// Unordered output:
	// rank 0 got [1]
	// rank 1 got [0]
}

func ExampleProbe() {
	example.Gorun(2, func(ctx context.Context, c *mpi.Comm) error {
		if c.Rank() == 0 {
			return mpi.Send(ctx, c, []int32{2, 3, 5, 7}, 1, 0)
		}
		message, err := mpi.Probe(ctx, c, mpi.AnySource, mpi.AnyTag)
		if err != nil {
			return err
		}
		primes, err := mpi.RecvMessage[int32](ctx, nil, message)
		fmt.Println(message.Bytes, "bytes:", primes)
		return err
	})
	// Output: 16 bytes: [2 3 5 7]
}

func ExampleAlloc() {
	example.Gorun(2, func(ctx context.Context, c *mpi.Comm) error {
		field, err := mpi.Alloc[float64](c, 1<<17)
		if err != nil {
			return err
		}
		if c.Rank() == 0 {
			field[1000] = 2.5
		}
		if err := mpi.Bcast(ctx, c, field, 0); err != nil {
			return err
		}
		fmt.Println(field[1000])
		return mpi.Free(c, field)
	})
	// Output:
	// 2.5
	// 2.5
}
