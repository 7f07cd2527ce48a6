//go:build !static

package gpu

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/gorun-mpi/gorun/runtime/mpi"
	"github.com/gorun-mpi/gorun/runtime/mpi/mpitest"
)

// rank is a rank of a test. One without a device keeps its data in slices, and calls package mpi.
type rank struct {
	ctx    context.Context
	c      *mpi.Comm
	device *Device
	count  *Kernel
}

// call is a call in its two forms. Each rank's src counts up from first(rank).
type call struct {
	name           string
	dstLen, srcLen int
	inPlace        bool
	onHost         func(dst, src []int32) error
	onDevice       func(dst, src *Buffer[int32]) error
	want           []int32
}

func first(rank int) int { return rank * 10_000_019 }

func (r rank) run(c call) ([]int32, error) {
	got := make([]int32, c.dstLen)
	if r.device == nil {
		src := counting(first(r.c.Rank()), c.srcLen)
		if c.inPlace {
			got = src
		}
		return got, c.onHost(got, src)
	}
	src, err := NewBuffer[int32](r.device, c.srcLen)
	if err != nil {
		return nil, err
	}
	defer src.Close()
	dst := src
	if !c.inPlace {
		if dst, err = NewBuffer[int32](r.device, c.dstLen); err != nil {
			return nil, err
		}
		defer dst.Close()
	}
	// Nothing waits for the kernel: the call has to.
	return got, errors.Join(r.count.Run(c.srcLen, src, first(r.c.Rank())), c.onDevice(dst, src), dst.Read(got))
}

func (r rank) calls(n int) []call {
	ctx, c, p := r.ctx, r.c, r.c.Size()
	sums := make([]int32, n)
	var gathered, transposed []int32
	for other := range p {
		for i := range sums {
			sums[i] += int32(first(other) + i)
		}
		gathered = append(gathered, counting(first(other), n)...)
		transposed = append(transposed, counting(first(other)+c.Rank()*n, n)...)
	}
	sumSlices := func(dst, src []int32) error { return mpi.Allreduce(ctx, c, dst, src, mpi.Sum) }
	sumBuffers := func(dst, src *Buffer[int32]) error { return Allreduce(ctx, c, dst, src, mpi.Sum) }
	return []call{
		{"Allreduce", n, n, false, sumSlices, sumBuffers, sums},
		{"Allreduce in place", n, n, true, sumSlices, sumBuffers, sums},
		{"Bcast", n, n, true,
			func(buf, _ []int32) error { return mpi.Bcast(ctx, c, buf, p-1) },
			func(buf, _ *Buffer[int32]) error { return Bcast(ctx, c, buf, p-1) }, counting(first(p-1), n)},
		{"Allgather", p * n, n, false,
			func(dst, src []int32) error { return mpi.Allgather(ctx, c, dst, src) },
			func(dst, src *Buffer[int32]) error { return Allgather(ctx, c, dst, src) }, gathered},
		{"Allgather in place", p * n, n, false,
			func(dst, src []int32) error { return mpi.Allgather(ctx, c, dst, src) },
			func(dst, _ *Buffer[int32]) error {
				own := dst.Slice(c.Rank()*n, (c.Rank()+1)*n)
				return errors.Join(own.Write(counting(first(c.Rank()), n)), Allgather(ctx, c, dst, own))
			}, gathered},
		{"Alltoall", p * n, p * n, false,
			func(dst, src []int32) error { return mpi.Alltoall(ctx, c, dst, src) },
			func(dst, src *Buffer[int32]) error { return Alltoall(ctx, c, dst, src) }, transposed},
		{"Alltoall in place", p * n, p * n, true,
			func(dst, src []int32) error { return mpi.Alltoall(ctx, c, dst, src) },
			func(dst, src *Buffer[int32]) error { return Alltoall(ctx, c, dst, src) }, transposed},
	}
}

func TestCollectivesMixDevicesAndSlices(t *testing.T) {
	d := open(t)
	count := kernel(t, d, "count")
	for _, devices := range [][]*Device{{d}, {d, nil}, {d, d, d}, {d, nil, d, d, nil}} {
		mpitest.Run(t, len(devices), func(ctx context.Context, c *mpi.Comm) error {
			r := rank{ctx, c, devices[c.Rank()], count}
			for _, length := range []int{0, 3, 700_001} {
				for _, call := range r.calls(length) {
					if got, err := r.run(call); err != nil || !slices.Equal(got, call.want) {
						return errors.Join(fmt.Errorf("%s of %d went wrong", call.name, length), err)
					}
				}
			}
			return nil
		})
	}
}

// The memory that devices share belongs to a communicator, and either may be closed first.
func TestAllreduceWhileDevicesAndCommunicatorsComeAndGo(t *testing.T) {
	d, other := open(t), open(t)
	mpitest.Run(t, 2, func(ctx context.Context, world *mpi.Comm) error {
		sum := func(c *mpi.Comm, to, from *Device, length int) {
			src, dst := must(Upload(from, counting(length*c.Rank(), length)))(t), must(NewBuffer[int32](to, length+1))(t)
			check(t, Allreduce(ctx, c, dst.Slice(1, length+1), src, mpi.Sum))
			for i, got := range contents(t, dst)[1:] {
				if got != int32(length+2*i) {
					t.Fatalf("element %d of %d is %d", i, length, got)
				}
			}
		}
		sum(world, other, other, 50_000)
		sum(world, d, other, 50_001)
		sum(world, d, d, 1_500_001)
		own := []*Device{d, other}[world.Rank()]
		sum(world, own, own, 50_002)
		for round := range 8 { // more than may hold shared memory at once
			c := must(world.Dup(ctx))(t)
			if sum(c, d, d, 100_000+round); round < 3 {
				check(t, c.Close())
			}
		}
		check(t, mpi.Barrier(ctx, world))
		d.Close()
		return nil
	})
	if len(pins.byStart) > 0 {
		t.Errorf("%d pins outlive their job", len(pins.byStart))
	}
}

func TestSendAndRecvMeetSlices(t *testing.T) {
	d := open(t)
	for _, length := range []int{0, 3, 700_001} {
		src, dst := must(Upload(d, counting(1, length)))(t), must(Upload(d, counting(-9, length+2)))(t)
		mpitest.Run(t, 2, func(ctx context.Context, c *mpi.Comm) error {
			if c.Rank() == 1 {
				relay := make([]int32, length)
				_, err := mpi.Recv(ctx, c, relay, 0, 7)
				return errors.Join(err, mpi.Send(ctx, c, relay, 0, 8))
			}
			if err := Send(ctx, c, src, 1, 7); err != nil {
				return err
			}
			status, err := Recv(ctx, c, dst, mpi.AnySource, mpi.AnyTag)
			if status != (mpi.Status{Source: 1, Tag: 8, Count: length}) {
				t.Errorf("got %+v", status)
			}
			return err
		})
		if !slices.Equal(contents(t, dst), append(counting(1, length), counting(length-9, 2)...)) {
			t.Errorf("a message of %d did not fill just the start of the buffer", length)
		}
	}
}

func TestBadMessagesAreErrors(t *testing.T) {
	d := open(t)
	b, closed := must(NewBuffer[int32](d, 10))(t), must(NewBuffer[int32](d, 10))(t)
	closed.Close()
	mpitest.Run(t, 1, func(ctx context.Context, c *mpi.Comm) error {
		sent := mpi.Isend(c, make([]int32, 100), 0, 0)
		_, truncated := Recv(ctx, c, b, 0, 0)
		for _, test := range [][2]error{
			{truncated, mpi.ErrTruncated},
			{Send(ctx, c, b, 1, 0), mpi.ErrRank},
			{Send(ctx, c, closed, 0, 0), ErrClosed},
			{Send[int32](ctx, c, nil, 0, 0), ErrArgument},
			{Allreduce(ctx, c, b.Slice(0, 6), b.Slice(4, 10), mpi.Sum), mpi.ErrOverlap},
			{Allreduce(ctx, c, b.Slice(0, 3), b.Slice(4, 10), mpi.Sum), mpi.ErrLength},
		} {
			if !errors.Is(test[0], test[1]) {
				t.Errorf("got %v, want %v", test[0], test[1])
			}
		}
		_, err := sent.Wait(ctx)
		return err
	})
}
