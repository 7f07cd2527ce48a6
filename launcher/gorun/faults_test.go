package main

import (
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"os"
	"slices"
	"syscall"
	"time"

	"github.com/gorun-mpi/gorun/runtime/mpi"
)

// public adapts a scene that is written as users write theirs.
func public(scene func(ctx context.Context, c *mpi.Comm, args []string) error) func(rank) error {
	return func(r rank) error { return scene(context.Background(), (*mpi.Comm)(r.Comm), r.args) }
}

// killedAtWork loses rank 2 in the midst of collectives.
func killedAtWork(ctx context.Context, c *mpi.Comm, _ []string) (err error) {
	for step, sum := 0, []float64{0}; err == nil; step++ {
		if c.Rank() == 2 && step == 100 {
			return syscall.Kill(os.Getpid(), syscall.SIGKILL)
		}
		err = mpi.Allreduce(ctx, c, sum, sum, mpi.Sum)
	}
	return err
}

// forget leaves a receive that nothing matches on rank 0, and a short send on rank 1.
func forget(ctx context.Context, c *mpi.Comm, _ []string) error {
	if c.Rank() == 1 {
		mpi.Isend(c, []int{1}, 0, 1)
		return nil
	}
	mpi.Irecv(c, []int{0}, 1, 2)
	_, err := mpi.Recv(ctx, c, []int{0}, 1, 1)
	return err
}

// disagree has rank 1 differ from rank 0 in the way that the argument names.
func disagree(ctx context.Context, c *mpi.Comm, args []string) error {
	ints, floats, way := make([]int32, 8), make([]float32, 4), args[0]
	if c.Rank() == 0 {
		switch way {
		case "call", "root":
			return mpi.Bcast(ctx, c, ints, 0)
		case "length", "unreceived":
			return mpi.Send(ctx, c, ints, 1, 9)
		}
		return mpi.Allreduce(ctx, c, ints[:4], ints[:4], mpi.Sum)
	}
	switch way {
	case "call":
		return mpi.Barrier(ctx, c)
	case "root":
		return mpi.Bcast(ctx, c, ints, 1)
	case "length":
		_, err := mpi.Recv(ctx, c, ints[:4], 0, 9)
		return err
	case "count":
		return mpi.Allreduce(ctx, c, ints, ints, mpi.Sum)
	case "op":
		return mpi.Allreduce(ctx, c, ints[:4], ints[:4], mpi.Max)
	case "type":
		return mpi.Allreduce(ctx, c, floats, floats, mpi.Sum)
	}
	return nil
}

func usage() (cpu time.Duration, peakMiB int64) {
	var used syscall.Rusage
	check(syscall.Getrusage(syscall.RUSAGE_SELF, &used))
	return time.Duration(used.Utime.Nano() + used.Stime.Nano()), used.Maxrss >> 10
}

// idle fails if waiting for a sleeper takes a good part of a CPU.
func idle(ctx context.Context, c *mpi.Comm, _ []string) error {
	const nap = time.Second
	before, _ := usage()
	if c.Rank() == 0 {
		time.Sleep(nap)
	}
	err := mpi.Barrier(ctx, c)
	if after, _ := usage(); after-before > nap/8 {
		return fmt.Errorf("waiting took %v of CPU", after-before)
	}
	return err
}

// flood sends 256 MiB in short messages to a rank that is late, which must not hoard them.
func flood(ctx context.Context, c *mpi.Comm, _ []string) (err error) {
	message := make([]int64, 512)
	if c.Rank() == 1 {
		time.Sleep(time.Second)
	}
	for i := int64(0); i < 1<<16 && err == nil; i++ {
		if c.Rank() == 0 {
			message[0] = i
			err = mpi.Send(ctx, c, message, 1, 0)
		} else if _, err = mpi.Recv(ctx, c, message, 0, 0); err == nil && message[0] != i {
			err = fmt.Errorf("message %d came in place of %d", message[0], i)
		}
	}
	if _, peak := usage(); peak > 192 {
		return fmt.Errorf("the rank grew to %d MiB", peak)
	}
	return err
}

// backlog wants the last of more messages than flow control lets through, and then the rest.
func backlog(ctx context.Context, c *mpi.Comm, _ []string) error {
	const last, length = 5000, 512
	var sends []mpi.Request
	for i := 0; i <= last && c.Rank() == 0; i++ {
		sends = append(sends, mpi.Isend(c, slices.Repeat([]int{i}, length), 1, i/last))
	}
	for i, got := 0, make([]int, length); i <= last && c.Rank() == 1; i++ {
		want := (i + last) % (last + 1)
		if _, err := mpi.Recv(ctx, c, got, 0, want/last); err != nil || got[length-1] != want {
			return errors.Join(err, fmt.Errorf("message %d came in place of %d", got[length-1], want))
		}
	}
	return mpi.WaitAll(ctx, sends...)
}

// overlap ends only if a long message moves while its sender makes no call.
func overlap(ctx context.Context, c *mpi.Comm, args []string) error {
	message, received := make([]byte, 32<<20), args[0]
	if c.Rank() == 1 {
		_, err := mpi.Recv(ctx, c, message, 0, 0)
		return errors.Join(err, os.WriteFile(received, nil, 0o600))
	}
	send := mpi.Isend(c, message, 1, 0)
	for os.Remove(received) != nil {
		time.Sleep(10 * time.Millisecond)
	}
	return mpi.WaitAll(ctx, send)
}

// sums prints a digest of sums that depend on the order of addition, which the ranks reach at random times.
func sums(ctx context.Context, c *mpi.Comm, _ []string) error {
	digest := fnv.New64()
	for length := 1; length <= 100_000; length *= 10 {
		terms := slices.Repeat([]float64{0x1p53, 1.25, -0x1p53}[c.Rank():][:1], length)
		time.Sleep(rand.N(10 * time.Millisecond))
		if err := mpi.Allreduce(ctx, c, terms, terms, mpi.Sum); err != nil {
			return err
		}
		for _, sum := range terms {
			digest.Write([]byte{byte(4 * sum)})
		}
	}
	fmt.Println(digest.Sum64())
	return nil
}

// latecomer has the others wait for rank 1: in a probe, and then in a collective.
func latecomer(ctx context.Context, c *mpi.Comm, _ []string) error {
	const delay = 300 * time.Millisecond
	var err error
	switch c.Rank() {
	case 0:
		var message mpi.Message
		if message, err = mpi.Probe(ctx, c, 1, 5); err == nil {
			_, err = mpi.RecvMessage[byte](ctx, nil, message)
		}
	case 1:
		time.Sleep(delay)
		err = mpi.Send(ctx, c, make([]byte, 1<<20), 0, 5)
		time.Sleep(delay)
	}
	return errors.Join(err, mpi.Barrier(ctx, c))
}
