package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/gorun-mpi/gorun/runtime/mpi"
)

// announce tells the test which processes it may harm, once all of them are at work.
func announce(ctx context.Context, c *mpi.Comm) error {
	pids := make([]int, c.Size())
	err := mpi.Allgather(ctx, c, pids, []int{os.Getpid()})
	if err == nil {
		err = mpi.Barrier(ctx, c)
	}
	if err == nil && c.Rank() == 0 {
		fmt.Println(pids)
	}
	return err
}

// trader exchanges checked messages of all sizes with one peer, which draws the same sizes.
type trader struct {
	comm    *mpi.Comm
	peer    int
	sizes   *rand.Rand
	round   int
	in, out []int
}

const longestTrade = 1 << 17

func newTrader(c *mpi.Comm, peer, seed int) *trader {
	return &trader{comm: c, peer: peer, sizes: rand.New(rand.NewPCG(uint64(seed), 0)), in: make([]int, longestTrade), out: make([]int, longestTrade)}
}

// trade makes one exchange, in which each side also says whether it would like to stop.
func (t *trader) trade(ctx context.Context, weary bool) (bothWeary bool, err error) {
	n := 1 + t.sizes.IntN(longestTrade>>t.sizes.IntN(18))
	t.round++
	for i := range t.out[:n] {
		t.out[i] = t.round<<32 + i + t.comm.Rank()<<20
	}
	if weary {
		t.out[0] = -1
	}
	if _, err := mpi.Sendrecv(ctx, t.comm, t.in[:n], t.out[:n], t.peer, t.peer, 0); err != nil {
		return false, err
	}
	for i, got := range t.in[:n] {
		if got != t.round<<32+i+t.peer<<20 && (i > 0 || got != -1) {
			return false, wrong("element %d of %d from rank %d is %#x in round %d", i, n, t.peer, got, t.round)
		}
	}
	return weary && t.in[0] == -1, nil
}

// churn mixes exchanges and reductions until rank 0's standard input ends. It needs an even size.
func churn(ctx context.Context, c *mpi.Comm, seed int) error {
	var ended atomic.Int64
	if c.Rank() == 0 {
		go func() {
			_, _ = io.Copy(io.Discard, os.Stdin) // an error is an end too
			ended.Store(1)
		}()
	}
	partner, lengths := newTrader(c, c.Rank()^1, seed), rand.New(rand.NewPCG(uint64(seed), 1))
	sums := make([]int64, longestTrade+1)
	for err := announce(ctx, c); ; {
		if err == nil {
			_, err = partner.trade(ctx, false)
		}
		if err != nil {
			return err
		}
		sums = sums[:2+lengths.IntN(longestTrade>>lengths.IntN(18))]
		for i := range sums {
			sums[i] = int64(partner.round)
		}
		sums[0] = ended.Load()
		if err = mpi.Allreduce(ctx, c, sums, sums, mpi.Sum); err != nil || sums[0] == 1 {
			return err
		}
		if i := slices.IndexFunc(sums[1:], func(sum int64) bool { return sum != int64(partner.round*c.Size()) }); i >= 0 {
			return wrong("sum %d of %d is %d in round %d", i+1, len(sums), sums[i+1], partner.round)
		}
	}
}

// survive has every pair of ranks trade until a rank dies, and the living pairs go on for a while.
func survive(ctx context.Context, c *mpi.Comm, seed int) error {
	if err := announce(ctx, c); err != nil && !errors.Is(err, mpi.ErrRankFailed) {
		return err
	}
	var bereaved atomic.Bool
	var traders sync.WaitGroup
	errs := make([]error, c.Size())
	for peer := range c.Size() {
		if peer == c.Rank() {
			continue
		}
		traders.Go(func() {
			const roundsAfter = 20
			t := newTrader(c, peer, seed)
			for after, done := 0, false; !done && errs[peer] == nil; {
				if bereaved.Load() {
					after++
				}
				done, errs[peer] = t.trade(ctx, after > roundsAfter)
			}
			if errors.Is(errs[peer], mpi.ErrRankFailed) {
				fmt.Printf("rank %d lost rank %d\n", c.Rank(), peer)
				errs[peer] = nil
				bereaved.Store(true)
			}
		})
	}
	traders.Wait()
	return errors.Join(errs...)
}
