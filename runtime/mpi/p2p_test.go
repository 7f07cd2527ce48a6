package mpi_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/gorun-mpi/gorun/runtime/mpi"
	"github.com/gorun-mpi/gorun/runtime/mpi/mpitest"
)

const long = 1 << 18 // elements, which is more than any transport sends eagerly

func counting(from, n int) []int {
	s := make([]int, n)
	for i := range s {
		s[i] = from + i
	}
	return s
}

// failsWith returns nil if err is an *mpi.Error with that cause whose text has all the words.
func failsWith(err, cause error, words ...string) error {
	if _, ok := errors.AsType[*mpi.Error](err); !ok || !errors.Is(err, cause) {
		return fmt.Errorf("got %w, want an *mpi.Error caused by %q", err, cause.Error())
	}
	for _, word := range words {
		if !strings.Contains(err.Error(), word) {
			return fmt.Errorf("%q lacks %q", err.Error(), word)
		}
	}
	return nil
}

func briefly(ctx context.Context, t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Millisecond)
	t.Cleanup(cancel)
	return ctx
}

func TestMessagesOfEveryLengthArrive(t *testing.T) {
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	mpitest.Run(t, 3, func(ctx context.Context, c *mpi.Comm) error {
		left, right := (c.Rank()+2)%3, (c.Rank()+1)%3
		for _, n := range []int{0, 1, 10, 11, 2047, 2048, 2049, 8192, 8193, long} {
			got := make([]int, n+1)
			status, err := mpi.Sendrecv(ctx, c, got, counting(c.Rank()<<40, n), left, right, n)
			if err != nil {
				return err
			}
			if status != (mpi.Status{Source: left, Tag: n, Count: n}) || !slices.Equal(got, append(counting(left<<40, n), 0)) {
				return fmt.Errorf("%d elements arrived wrongly, with %+v", n, status)
			}
		}
		return nil
	})
}

func TestWrongArgumentsAreErrors(t *testing.T) {
	mpitest.Run(t, 1, func(ctx context.Context, c *mpi.Comm) error {
		one := []int{1}
		_, wrongSource := mpi.Recv(ctx, c, one, 1, 0)
		_, wrongTag := mpi.Irecv(c, one, 0, -7).Wait(ctx)
		_, pointers := mpi.Recv(ctx, c, []struct{ A [2]*int }{{}}, 0, 0)
		_, zero := mpi.Request{}.Wait(ctx)
		_, negative := mpi.Alloc[int](c, -1)
		_, huge := mpi.Alloc[int](c, math.MaxInt/2)
		return errors.Join(
			failsWith(mpi.Send(ctx, c, one, 5, 0), mpi.ErrRank, "Send(to 5, tag 0)", "0 to 0"),
			failsWith(mpi.Send(ctx, c, one, mpi.AnySource, 0), mpi.ErrRank),
			failsWith(mpi.Send(ctx, c, one, 0, mpi.AnyTag), mpi.ErrTag),
			failsWith(mpi.Send(ctx, c, one, 0, mpi.MaxTag+1), mpi.ErrTag),
			failsWith(mpi.Send(ctx, c, []string{"a"}, 0, 0), mpi.ErrType, "string"),
			failsWith(wrongSource, mpi.ErrRank, "Recv(from 1, tag 0)"),
			failsWith(wrongTag, mpi.ErrTag),
			failsWith(pointers, mpi.ErrType),
			failsWith(zero, mpi.ErrRequestUsed),
			failsWith(negative, mpi.ErrLength),
			failsWith(huge, mpi.ErrLength),
		)
	})
}

func TestNoRankDoesNothing(t *testing.T) {
	mpitest.Run(t, 1, func(ctx context.Context, c *mpi.Comm) error {
		got := []int{7}
		status, err := mpi.Sendrecv(ctx, c, got, []int{1}, mpi.NoRank, mpi.NoRank, 0)
		if status.Source != mpi.NoRank || status.Count != 0 || got[0] != 7 {
			return fmt.Errorf("got %v with %+v", got, status)
		}
		return errors.Join(err, mpi.WaitAll(ctx, mpi.Isend(c, got, mpi.NoRank, 0), mpi.Irecv(c, got, mpi.NoRank, 0)))
	})
}

func TestMessagesThatDoNotFitAreErrors(t *testing.T) {
	mpitest.Run(t, 2, func(ctx context.Context, c *mpi.Comm) error {
		if c.Rank() == 0 {
			return errors.Join(mpi.Send(ctx, c, counting(0, 100), 1, 0), mpi.Send(ctx, c, counting(0, long), 1, 0),
				mpi.Send(ctx, c, make([]byte, 12), 1, 0))
		}
		room := make([]int, 11)
		_, eager := mpi.Recv(ctx, c, room[:10], 0, 0)
		_, offered := mpi.Recv(ctx, c, room[:10], 0, 0)
		if room[10] != 0 {
			return errors.New("the buffer was overrun")
		}
		_, ragged := mpi.Recv(ctx, c, room, 0, 0)
		return errors.Join(failsWith(eager, mpi.ErrTruncated, "100 elements", "holds 10"),
			failsWith(offered, mpi.ErrTruncated), failsWith(ragged, mpi.ErrLength, "12 bytes"))
	})
}

func TestRequestsDetectReuse(t *testing.T) {
	mpitest.Run(t, 1, func(ctx context.Context, c *mpi.Comm) error {
		first := mpi.Isend(c, []int{1}, 0, 0)
		if _, err := first.Wait(ctx); err != nil {
			return err
		}
		second := mpi.Irecv(c, []int{0}, 0, 0) // takes the first one's place in the pool
		_, stale := first.Wait(ctx)
		_, _, tested := first.Test()
		return errors.Join(failsWith(stale, mpi.ErrRequestUsed), failsWith(tested, mpi.ErrRequestUsed), mpi.WaitAll(ctx, second))
	})
}

func TestWaitAnyReturnsEachRequestOnce(t *testing.T) {
	mpitest.Run(t, 1, func(ctx context.Context, c *mpi.Comm) error {
		var requests []mpi.Request
		for tag := range 3 {
			requests = append(requests, mpi.Irecv(c, []int{0}, 0, tag))
		}
		if _, _, err := mpi.WaitAny(briefly(ctx, t), requests...); !errors.Is(err, context.DeadlineExceeded) {
			return fmt.Errorf("with nothing sent, got %w", err)
		}
		for _, tag := range []int{2, 0, 1} {
			if err := mpi.Send(ctx, c, []int{1}, 0, tag); err != nil {
				return err
			}
			if index, status, err := mpi.WaitAny(ctx, requests...); index != tag || status.Tag != tag || err != nil {
				return fmt.Errorf("after sending %d, got %d, %+v, %w", tag, index, status, err)
			}
		}
		if index, _, err := mpi.WaitAny(ctx, requests...); index != -1 || err != nil {
			return fmt.Errorf("with none left, got %d, %w", index, err)
		}
		return nil
	})
}

func TestACancelledSendDoesNotWaitForABusyPeerAndNeverArrives(t *testing.T) {
	cancelled := make(chan struct{})
	mpitest.Run(t, 2, func(ctx context.Context, c *mpi.Comm) error {
		if c.Rank() == 0 {
			err := mpi.Send(briefly(ctx, t), c, counting(0, long), 1, 0)
			close(cancelled)
			return errors.Join(failsWith(err, context.DeadlineExceeded), mpi.Send(ctx, c, []int{7}, 1, 0))
		}
		<-cancelled
		if status, err := mpi.Recv(ctx, c, make([]int, long), 0, 0); err != nil || status.Count != 1 {
			return fmt.Errorf("got %+v, %w, want the second message", status, err)
		}
		return nil
	})
}

func TestACancelledReceiveLeavesTheMessageToTheNext(t *testing.T) {
	mpitest.Run(t, 1, func(ctx context.Context, c *mpi.Comm) error {
		first, second := []int{0}, []int{0}
		_, cancelled := mpi.Recv(briefly(ctx, t), c, first, 0, 0)
		if _, err := mpi.Sendrecv(ctx, c, second, []int{7}, 0, 0, 0); err != nil || first[0] != 0 || second[0] != 7 {
			return fmt.Errorf("got %v and %v: %w", first, second, err)
		}
		return failsWith(cancelled, context.DeadlineExceeded)
	})
}

func TestTransfersGoOnWhileNobodyWaits(t *testing.T) {
	sent := make(chan struct{})
	mpitest.Run(t, 2, func(ctx context.Context, c *mpi.Comm) error {
		if c.Rank() == 0 {
			defer close(sent)
			return mpi.Send(ctx, c, counting(0, long), 1, 0)
		}
		request := mpi.Irecv(c, make([]int, long), 0, 0)
		<-sent
		return mpi.WaitAll(ctx, request)
	})
}

func TestProbesNeverShareAMessage(t *testing.T) {
	const messages = 200
	mpitest.Run(t, 2, func(ctx context.Context, c *mpi.Comm) error {
		errs := make([]error, messages)
		var all sync.WaitGroup
		for i := range messages {
			all.Go(func() {
				if c.Rank() == 0 {
					errs[i] = mpi.Send(ctx, c, counting(i, 97*i), 1, i)
					return
				}
				m, err := mpi.Probe(ctx, c, mpi.AnySource, mpi.AnyTag)
				got, recvErr := mpi.RecvMessage[int](ctx, nil, m)
				_, again := mpi.RecvMessage(ctx, got, m)
				errs[i] = errors.Join(err, recvErr, failsWith(again, mpi.ErrRequestUsed))
				if !slices.Equal(got, counting(m.Tag, 97*m.Tag)) {
					errs[i] = fmt.Errorf("the message with tag %d has the wrong data", m.Tag)
				}
			})
		}
		all.Wait()
		return errors.Join(errs...)
	})
}

func TestEnvelopesFlowWithoutCredit(t *testing.T) {
	const messages = 20000 // of 1 KiB, which is more than any peer's credit
	mpitest.Run(t, 2, func(ctx context.Context, c *mpi.Comm) error {
		if c.Rank() == 0 {
			var requests []mpi.Request
			for i := range messages + 1 {
				requests = append(requests, mpi.Isend(c, counting(i, 128), 1, i/messages))
			}
			return mpi.WaitAll(ctx, requests...)
		}
		got := make([]int, 128)
		for i := range messages + 1 {
			want := (i + messages) % (messages + 1) // the last one first
			if _, err := mpi.Recv(ctx, c, got, 0, want/messages); err != nil || got[0] != want {
				return fmt.Errorf("got message %d, want %d: %w", got[0], want, err)
			}
		}
		return nil
	})
}

func TestWaitingForARankThatHasFinishedIsAnError(t *testing.T) {
	mpitest.Run(t, 2, func(ctx context.Context, c *mpi.Comm) error {
		if c.Rank() == 1 {
			return mpi.Send(ctx, c, []int{1}, 0, 1)
		}
		_, unsent := mpi.Recv(ctx, c, []int{0}, 1, 0)
		_, sent := mpi.Recv(ctx, c, []int{0}, 1, 1)
		return errors.Join(sent, failsWith(unsent, mpi.ErrRankFinished, "from 1"),
			failsWith(mpi.Send(ctx, c, counting(0, long), 1, 0), mpi.ErrRankFinished))
	})
}

func TestAllocatedMemoryCarriesMessagesAndIsFreedOnce(t *testing.T) {
	mpitest.Run(t, 2, func(ctx context.Context, c *mpi.Comm) error {
		both, err := mpi.Alloc[int](c, 2*long)
		if err != nil {
			return err
		}
		peer := 1 - c.Rank()
		copy(both, counting(c.Rank(), long))
		if _, err := mpi.Sendrecv(ctx, c, both[long:], both[:long], peer, peer, 0); err != nil || !slices.Equal(both[long:], counting(peer, long)) {
			return fmt.Errorf("wrong data: %w", err)
		}
		if mpi.Free(c, both[1:]) == nil || mpi.Free(c, both) != nil || mpi.Free(c, both) == nil {
			return errors.New("Free should accept the whole slice, once")
		}
		return nil
	})
}
