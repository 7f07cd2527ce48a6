package value_test

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/gorun-mpi/gorun/runtime/mpi"
	"github.com/gorun-mpi/gorun/runtime/mpi/mpitest"
	"github.com/gorun-mpi/gorun/runtime/mpi/value"
)

func expect[T any](t *testing.T, call string, want T) func(T, error) {
	return func(got T, err error) {
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s gave %.200s, %v", call, fmt.Sprint(got), err)
		}
	}
}

func TestSendAndRecv(t *testing.T) {
	long := map[string]string{"text": strings.Repeat("long", 1<<20)}
	mpitest.Run(t, 2, func(ctx context.Context, c *mpi.Comm) error {
		if c.Rank() == 0 {
			if err := value.Send(ctx, c, make(chan int), 1, 1); !errors.Is(err, value.ErrEncode) {
				t.Errorf("sending a channel gave %v", err)
			}
			return errors.Join(value.Send(ctx, c, long, 1, 2), value.Send(ctx, c, "text", 1, 3))
		}
		got, status, err := value.Recv[map[string]string](ctx, c, mpi.AnySource, mpi.AnyTag)
		expect(t, "Recv", long)(got, err)
		expect(t, "Recv's tag", 2)(status.Tag, nil)

		_, _, err = value.Recv[int](ctx, c, mpi.AnySource, mpi.AnyTag)
		if failure, ok := errors.AsType[*mpi.Error](err); !ok || failure.Peer != 0 || failure.Tag != 3 || !errors.Is(err, value.ErrDecode) {
			t.Errorf("receiving a string as an int gave %v", err)
		}
		_, _, err = value.Recv[int](ctx, c, mpi.NoRank, 0)
		return err
	})
}

func TestCollectives(t *testing.T) {
	word := func(from, to int) string { return strings.Repeat(fmt.Sprint(from, ">", to, " "), 1+from*from*100) }
	for _, size := range []int{1, 2, 3, 7, 8} {
		mpitest.Run(t, size, func(ctx context.Context, c *mpi.Comm) error {
			rank, root := c.Rank(), size/2
			var mine, forMe, firsts, gathered []string
			for other := range size {
				mine, forMe, firsts = append(mine, word(rank, other)), append(forMe, word(other, rank)), append(firsts, word(other, 0))
			}
			if rank == root {
				gathered = firsts
			}
			wildcard := mpi.Irecv(c, make([]byte, 1), mpi.AnySource, mpi.AnyTag) // must catch nothing of theirs
			expect(t, "Bcast", word(root, 0))(value.Bcast(ctx, c, mine[0], root))
			expect(t, "Scatter", word(root, rank))(value.Scatter(ctx, c, mine, root))
			expect(t, "Gather", gathered)(value.Gather(ctx, c, mine[0], root))
			expect(t, "Allgather", firsts)(value.Allgather(ctx, c, mine[0]))
			expect(t, "Alltoall", forMe)(value.Alltoall(ctx, c, mine))
			expect(t, "Allreduce", strings.Join(firsts, ""))(value.Allreduce(ctx, c, mine[0], func(a, b string) string { return a + b }))
			return errors.Join(mpi.Send(ctx, c, []byte{1}, rank, 0), mpi.WaitAll(ctx, wildcard))
		})
	}
}

func TestAllreduceLeavesItsArgumentAlone(t *testing.T) {
	mpitest.Run(t, 3, func(ctx context.Context, c *mpi.Comm) error {
		mine := map[int]int{0: 1}
		expect(t, "Allreduce", map[int]int{0: 3})(value.Allreduce(ctx, c, mine, func(a, b map[int]int) map[int]int {
			a[0] += b[0]
			return a
		}))
		expect(t, "the argument", 1)(mine[0], nil)
		return nil
	})
}

func TestABadValueLeavesNobodyWaiting(t *testing.T) {
	const size = 5
	for culprit := range size {
		mpitest.Run(t, size, func(ctx context.Context, c *mpi.Comm) error {
			values, want := make([]any, size), value.ErrPeer
			if c.Rank() == culprit {
				values[1], want = func() {}, value.ErrEncode
			}
			check := func(_ any, err error) {
				if !errors.Is(err, want) || errors.Is(want, value.ErrPeer) && !strings.Contains(err.Error(), fmt.Sprintf("rank %d: ", culprit)) {
					t.Errorf("rank %d got %v, want %v from rank %d", c.Rank(), err, want, culprit)
				}
			}
			if _, err := value.Allgather(ctx, c, values[1]); !strings.HasPrefix(fmt.Sprint(err), fmt.Sprintf("rank %d: value.Allgather: ", c.Rank())) {
				t.Errorf("the error begins badly: %v", err)
			}
			check(value.Bcast(ctx, c, values[1], culprit))
			check(value.Scatter(ctx, c, values, culprit))
			check(value.Allgather(ctx, c, values[1]))
			check(value.Alltoall(ctx, c, values))
			check(value.Allreduce(ctx, c, values[1], func(a, _ any) any { return a }))
			if _, err := value.Gather(ctx, c, values[1], 0); err != nil || c.Rank() == 0 || c.Rank() == culprit {
				check(nil, err)
			}
			if c.Rank() == culprit {
				values, want = nil, mpi.ErrLength
			}
			check(value.Alltoall(ctx, c, values))
			expect(t, "a later Bcast", 0)(value.Bcast(ctx, c, c.Rank(), 0))
			return nil
		})
	}
}

func TestARawCallIsNotTakenForALength(t *testing.T) {
	mpitest.Run(t, 2, func(ctx context.Context, c *mpi.Comm) error {
		if c.Rank() == 0 {
			return mpi.Bcast(ctx, c, []float64{1}, 0)
		}
		if _, err := value.Bcast(ctx, c, 0.0, 0); !errors.Is(err, mpi.ErrLength) {
			t.Errorf("got %v", err)
		}
		return nil
	})
}
