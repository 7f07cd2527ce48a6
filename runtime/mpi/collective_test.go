package mpi_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/gorun-mpi/gorun/runtime/bootstrap"
	"github.com/gorun-mpi/gorun/runtime/core"
	"github.com/gorun-mpi/gorun/runtime/core/coretest"
	"github.com/gorun-mpi/gorun/runtime/mpi"
	"github.com/gorun-mpi/gorun/runtime/mpi/mpitest"
)

func sequence(n int, at func(i int) int) []int {
	s := make([]int, n)
	for i := range s {
		s[i] = at(i)
	}
	return s
}

func gives[T comparable](call string, err error, got []T, want ...T) error {
	if err == nil && !slices.Equal(got, want) {
		err = fmt.Errorf("%s gives %v, want %v", call, got, want)
	}
	return err
}

func TestCollectivesThatMoveData(t *testing.T) {
	for _, p := range []int{1, 2, 5} {
		mpitest.Run(t, p, func(ctx context.Context, c *mpi.Comm) error {
			rank, root := c.Rank(), p-1
			ranks := sequence(p, func(i int) int { return i })
			word, gathered, all, mine := []int{rank << 40}, make([]int, p), make([]int, p), []int{-1}
			rows := sequence(p, func(i int) int { return 10*rank + i })
			atRoot := make([]int, p)
			if rank == root {
				atRoot = ranks
			}
			return errors.Join(
				mpi.Barrier(ctx, c),
				gives("Bcast", mpi.Bcast(ctx, c, word, root), word, root<<40),
				gives("Gather", mpi.Gather(ctx, c, gathered, []int{rank}, root), gathered, atRoot...),
				gives("Allgather", mpi.Allgather(ctx, c, all, []int{rank}), all, ranks...),
				gives("Allgather in place", mpi.Allgather(ctx, c, all, all[rank:rank+1]), all, ranks...),
				gives("Scatter", mpi.Scatter(ctx, c, mine, gathered, root), mine, rank),
				gives("Alltoall", mpi.Alltoall(ctx, c, rows, rows), rows, sequence(p, func(i int) int { return 10*i + rank })...),
			)
		})
	}
}

func TestUnevenBlocks(t *testing.T) {
	const p = 4
	mpitest.Run(t, p, func(ctx context.Context, c *mpi.Comm) error {
		rank := c.Rank()
		triangle := func() (whole []int, blocks [][]int) {
			whole = make([]int, 6)
			return whole, [][]int{nil, whole[:1], whole[1:3], whole[3:]}
		}
		own, back := slices.Repeat([]int{rank}, rank), make([]int, rank)
		gathered, gatheredBlocks := triangle()
		all, allBlocks := triangle()
		swapped, swappedBlocks := triangle()
		if err := mpi.Gatherv(ctx, c, gatheredBlocks, own, 2); err != nil || rank == 2 && !slices.Equal(gathered, []int{1, 2, 2, 3, 3, 3}) {
			return fmt.Errorf("Gatherv gives %v, %w", gathered, err)
		}
		return errors.Join(
			gives("Scatterv", mpi.Scatterv(ctx, c, back, gatheredBlocks, 2), back, own...),
			gives("Allgatherv", mpi.Allgatherv(ctx, c, allBlocks, own), all, 1, 2, 2, 3, 3, 3),
			gives("Alltoallv", mpi.Alltoallv(ctx, c, swappedBlocks, [][]int{own, own, own, own}), swapped, 1, 2, 2, 3, 3, 3),
		)
	})
}

func TestReductions(t *testing.T) {
	type metres float64
	type span struct{ First, Last int16 }
	const p = 4
	join := mpi.NewOrderedOp(func(a, b span) span { return span{a.First, b.Last} })
	mpitest.Run(t, p, func(ctx context.Context, c *mpi.Comm) error {
		rank := c.Rank()
		one := func(op mpi.Op[int], want int) error {
			x := []int{rank + 3}
			return gives("Allreduce", mpi.Allreduce(ctx, c, x, x, op), x, want)
		}
		far, odd := []metres{[]metres{1e100, 1, -1e100, 0.5}[rank]}, []bool{rank%2 == 1}
		all, some, spans := []bool{true}, []bool{false}, []span{{int16(rank), int16(rank)}}
		total, upTo, before, z := []int{0}, []int{0}, []int{-1}, []complex128{1i}
		blocks := sequence(p, func(i int) int { return i })
		return errors.Join(
			one(mpi.Sum, 18), one(mpi.Prod, 360), one(mpi.Min, 3), one(mpi.Max, 6),
			one(mpi.BitAnd, 0), one(mpi.BitOr, 7), one(mpi.BitXor, 4),
			one(mpi.NewOp(func(a, b int) int { return a + b + 100 }), 318),
			gives("ExactSum", mpi.Allreduce(ctx, c, far, far, mpi.ExactSum), far, 1.5),
			gives("Prod", mpi.Allreduce(ctx, c, z, z, mpi.Prod), z, 1),
			gives("And", mpi.Allreduce(ctx, c, all, odd, mpi.And), all, false),
			gives("Or", mpi.Allreduce(ctx, c, some, odd, mpi.Or), some, true),
			gives("an ordered op", mpi.Allreduce(ctx, c, spans, spans, join), spans, span{0, p - 1}),
			gives("Reduce", mpi.Reduce(ctx, c, total, []int{rank}, mpi.Sum, 1), total, []int{0, 6, 0, 0}[rank]),
			gives("Scan", mpi.Scan(ctx, c, upTo, []int{rank + 1}, mpi.Sum), upTo, []int{1, 3, 6, 10}[rank]),
			gives("Exscan", mpi.Exscan(ctx, c, before, []int{rank + 1}, mpi.Sum), before, []int{-1, 1, 3, 6}[rank]),
			gives("ReduceScatter", mpi.ReduceScatter(ctx, c, blocks[:1], blocks, mpi.Sum), blocks[:1], p*rank),
		)
	})
}

func TestEmptySlices(t *testing.T) {
	mpitest.Run(t, 3, func(ctx context.Context, c *mpi.Comm) error {
		var none []float64
		nones := make([][]float64, 3)
		return errors.Join(
			mpi.Bcast(ctx, c, none, 1), mpi.Reduce(ctx, c, none, none, mpi.Sum, 1), mpi.Allreduce(ctx, c, none, none, mpi.ExactSum),
			mpi.ReduceScatter(ctx, c, none, none, mpi.Sum), mpi.Scan(ctx, c, none, none, mpi.Sum), mpi.Exscan(ctx, c, none, none, mpi.Sum),
			mpi.Gather(ctx, c, none, none, 1), mpi.Scatter(ctx, c, none, none, 1), mpi.Allgather(ctx, c, none, none),
			mpi.Alltoall(ctx, c, none, none), mpi.Gatherv(ctx, c, nones, none, 1), mpi.Scatterv(ctx, c, none, nones, 1),
			mpi.Allgatherv(ctx, c, nones, none), mpi.Alltoallv(ctx, c, nones, nones),
		)
	})
}

func TestWrongArgumentsLeaveTheCommunicatorWhole(t *testing.T) {
	mpitest.Run(t, 2, func(ctx context.Context, c *mpi.Comm) error {
		x := make([]int, 8)
		for i, wrong := range []struct{ got, want error }{
			{mpi.Bcast(ctx, c, x, 2), mpi.ErrRank},
			{mpi.Bcast(ctx, c, x, 1<<32), mpi.ErrRank},
			{mpi.Reduce(ctx, c, x, x, mpi.Sum, -1), mpi.ErrRank},
			{mpi.Bcast(ctx, c, []string{"x"}, 0), mpi.ErrType},
			{mpi.Allreduce(ctx, c, x, x, nil), mpi.ErrType},
			{mpi.Allreduce(ctx, c, x[:2], x[2:5], mpi.Sum), mpi.ErrLength},
			{mpi.Allreduce(ctx, c, x[:4], x[1:5], mpi.Sum), mpi.ErrOverlap},
			{mpi.Allgather(ctx, c, x[:3], x[3:4]), mpi.ErrLength},
			{mpi.Allgather(ctx, c, x[:4], x[1:3]), mpi.ErrOverlap},
			{mpi.Alltoall(ctx, c, x[:3], x[3:6]), mpi.ErrLength},
			{mpi.ReduceScatter(ctx, c, x[:1], x[1:4], mpi.Sum), mpi.ErrLength},
			{mpi.ReduceScatter(ctx, c, x[1:3], x[:4], mpi.Sum), mpi.ErrOverlap},
			{mpi.Allgatherv(ctx, c, [][]int{x}, x), mpi.ErrLength},
			{mpi.Alltoallv(ctx, c, [][]int{nil, nil}, nil), mpi.ErrLength},
		} {
			if _, typed := errors.AsType[*mpi.Error](wrong.got); !typed || !errors.Is(wrong.got, wrong.want) {
				return fmt.Errorf("call %d gives %q, want %q", i, fmt.Sprint(wrong.got), wrong.want.Error())
			}
		}
		return mpi.Barrier(ctx, c)
	})
}

func TestSumsHaveTheSameBitsEverywhereAndEveryTime(t *testing.T) {
	for _, p := range []int{2, 3, 11} {
		for _, n := range []int{1, 100, 3000, 100_000} {
			var first []float64
			var once sync.Once
			for range 2 {
				mpitest.Run(t, p, func(ctx context.Context, c *mpi.Comm) error {
					random, x := rand.New(rand.NewPCG(1, uint64(c.Rank()))), make([]float64, n)
					for i := range x {
						x[i] = random.NormFloat64()
					}
					if err := mpi.Allreduce(ctx, c, x, x, mpi.Sum); err != nil {
						return err
					}
					if once.Do(func() { first = x }); !slices.Equal(x, first) {
						return fmt.Errorf("the sums of %d elements differ", n)
					}
					return nil
				})
			}
		}
	}
}

func TestShortCollectivesDoNotAllocate(t *testing.T) {
	if build, _ := debug.ReadBuildInfo(); slices.Contains(build.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		t.Skip("the race detector empties pools at random")
	}
	const calls = 2000
	for _, p := range []int{2, 3} {
		mpitest.Run(t, p, func(ctx context.Context, c *mpi.Comm) (err error) {
			one, all := []float64{1}, make([]float64, p)
			var before, after runtime.MemStats
			for i := -100; i < calls && err == nil; i++ {
				if i == 0 {
					runtime.ReadMemStats(&before)
				}
				err = cmp.Or(mpi.Allreduce(ctx, c, one, one, mpi.Max), mpi.Allreduce(ctx, c, all, all, mpi.Max),
					mpi.Bcast(ctx, c, one, 0), mpi.Allgather(ctx, c, all, one), mpi.Alltoall(ctx, c, all, all), mpi.Barrier(ctx, c))
			}
			// A rank that falls asleep may allocate a little.
			if runtime.ReadMemStats(&after); after.Mallocs-before.Mallocs >= calls {
				return fmt.Errorf("%d allocations in %d rounds", after.Mallocs-before.Mallocs, calls)
			}
			return err
		})
	}
}

func TestSurvivorsShrink(t *testing.T) {
	died := errors.New("died")
	errs := coretest.Run(bootstrap.Local(3), func(world *core.Comm) error {
		ctx, c := t.Context(), (*mpi.Comm)(world)
		if c.Rank() == 1 {
			return died
		}
		if err := mpi.Barrier(ctx, c); !errors.Is(err, mpi.ErrRankFailed) {
			return fmt.Errorf("Barrier gives %w", err)
		}
		if all, err := c.Agree(ctx, c.Rank() == 0); all || !errors.Is(err, mpi.ErrRankFailed) {
			return fmt.Errorf("Agree gives %t, %w", all, err)
		}
		if err := errors.Join(c.Revoke(), mpi.Send(ctx, c, []int{1}, 2-c.Rank(), 0)); !errors.Is(err, mpi.ErrRevoked) {
			return fmt.Errorf("Send gives %w", err)
		}
		rest, err := c.Shrink(ctx)
		if err != nil {
			return err
		}
		members := make([]int, rest.Size())
		return gives("Allgather", mpi.Allgather(ctx, rest, members, []int{c.Rank()}), members, 0, 2)
	})
	if errs[0] != nil || errs[2] != nil {
		t.Fatal(errs)
	}
}

func TestSplitAndDup(t *testing.T) {
	mpitest.Run(t, 7, func(ctx context.Context, c *mpi.Comm) error {
		color := []int{0, 1 << 40, 0, -1, 1 << 40, 0, 0}[c.Rank()]
		part, err := c.Split(ctx, color, -c.Rank()/2)
		if err != nil || color < 0 {
			return gives("Split", err, []*mpi.Comm{part}, nil)
		}
		twin, err := part.Dup(ctx)
		if err != nil {
			return err
		}
		members := make([]int, twin.Size())
		return errors.Join(
			gives("Allgather", mpi.Allgather(ctx, twin, members, []int{c.Rank()}), members, map[int][]int{0: {6, 5, 2, 0}, 1 << 40: {4, 1}}[color]...),
			part.Close(), mpi.Barrier(ctx, twin), twin.Close(),
			gives("a closed Barrier", nil, []bool{errors.Is(mpi.Barrier(ctx, twin), mpi.ErrClosed)}, true),
		)
	})
}

func TestANilCommunicatorIsExplained(t *testing.T) {
	defer func() {
		if text := fmt.Sprint(recover()); !strings.Contains(text, "negative color") {
			t.Errorf("the panic is %q", text)
		}
	}()
	_ = mpi.Barrier(t.Context(), nil)
}

func TestStartedCollectivesOverlap(t *testing.T) {
	mpitest.Run(t, 3, func(ctx context.Context, c *mpi.Comm) error {
		sums, requests := make([]int, 20), make([]mpi.Request, 20)
		for i := range requests {
			requests[i] = mpi.Start(c, func(ctx context.Context, c *mpi.Comm) error {
				return mpi.Allreduce(ctx, c, sums[i:i+1], []int{i}, mpi.Sum)
			})
		}
		if c.Rank() == 1 {
			slices.Reverse(requests)
		}
		err := errors.Join(mpi.Barrier(ctx, c), mpi.WaitAll(ctx, requests...))
		return gives("Start", err, sums, sequence(20, func(i int) int { return 3 * i })...)
	})
}
