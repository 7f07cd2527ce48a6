package core_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gorun-mpi/gorun/collectives/reduce"
	"github.com/gorun-mpi/gorun/runtime/bootstrap"
	"github.com/gorun-mpi/gorun/runtime/core"
	"github.com/gorun-mpi/gorun/runtime/core/coretest"
	"github.com/gorun-mpi/gorun/runtime/engine"
)

// inEveryPlace runs a test with a board, with messages alone, and with the two composed.
func inEveryPlace(t *testing.T, p int, test func(t *testing.T, jobs []bootstrap.Job)) {
	for name, perHost := range map[string]int{"one host": p, "a host each": 1, "two to a host": 2} {
		t.Run(fmt.Sprint(p, " ranks, ", name), func(t *testing.T) {
			t.Parallel()
			jobs := bootstrap.Local(p)
			for rank, job := range jobs {
				job.Info().Hosts[rank] = rank / perHost
			}
			test(t, jobs)
		})
	}
}

func allSucceed(t *testing.T, jobs []bootstrap.Job, f func(*core.Comm) error) {
	t.Helper()
	if err := errors.Join(coretest.Run(jobs, f)...); err != nil {
		t.Fatal(err)
	}
}

func TestACollectiveAfterTheJobFindsItClosed(t *testing.T) {
	var world *core.Comm
	allSucceed(t, bootstrap.Local(1), func(c *core.Comm) error { world = c; return nil })
	if err := world.Barrier(t.Context()); !errors.Is(err, core.ErrClosed) {
		t.Errorf("got %v", err)
	}
}

func zeros(n int) engine.Buffer { return engine.Buffer{Bytes: make([]byte, n)} }

type collectiveCall func(ctx context.Context, c *core.Comm) error

func barrierCall(ctx context.Context, c *core.Comm) error { return c.Barrier(ctx) }
func noCall(context.Context, *core.Comm) error            { return nil }

func bcastCall(bytes, root int) collectiveCall {
	return func(ctx context.Context, c *core.Comm) error { return c.Bcast(ctx, zeros(bytes), root) }
}

func allreduceCall(bytes int, operator reduce.Operator, element reduce.Type) collectiveCall {
	return func(ctx context.Context, c *core.Comm) error {
		op, _ := reduce.Predefined(operator, element)
		return c.Allreduce(ctx, zeros(bytes), core.InPlace, op)
	}
}

// openBoard is a call that does not put that off.
var openBoard = allreduceCall(8, reduce.Sum, reduce.Float64)

func allgathervCall(first, second int) collectiveCall {
	return func(ctx context.Context, c *core.Comm) error {
		blocks := make([]engine.Buffer, c.Size())
		blocks[0], blocks[1] = zeros(first), zeros(second)
		return c.Allgatherv(ctx, blocks, core.InPlace)
	}
}

func gathervCall(sent int) collectiveCall {
	return func(ctx context.Context, c *core.Comm) error {
		return c.Gatherv(ctx, make([]engine.Buffer, c.Size()), zeros(sent), 0)
	}
}

func TestRanksThatDisagreeAreBothNamed(t *testing.T) {
	sums := allreduceCall(16, reduce.Sum, reduce.Int32)
	for name, c := range map[string]struct {
		others, rankOne collectiveCall
		words           []string
	}{
		"kinds":        {bcastCall(4, 0), barrierCall, []string{"Bcast(4 bytes, root 0)", "rank 1 has Barrier"}},
		"counts":       {sums, allreduceCall(32, reduce.Sum, reduce.Int32), []string{"16 bytes", "rank 1 has Allreduce(32 bytes"}},
		"algorithms":   {sums, allreduceCall(1<<20, reduce.Sum, reduce.Int32), []string{"16 bytes", "1048576 bytes"}},
		"ops":          {sums, allreduceCall(16, reduce.Max, reduce.Int32), []string{"Sum of int32", "Max of int32"}},
		"types":        {sums, allreduceCall(16, reduce.Sum, reduce.Float32), []string{"Sum of int32", "Sum of float32"}},
		"two roots":    {bcastCall(4, 0), bcastCall(4, 1), []string{"root 0", "root 1"}},
		"no root":      {bcastCall(4, 1), bcastCall(4, 0), []string{"root 0", "root 1"}},
		"long roots":   {bcastCall(1<<20, 0), bcastCall(1<<20, 1), []string{"root 0", "root 1"}},
		"blocks":       {allgathervCall(3, 5), allgathervCall(5, 3), []string{"Allgatherv"}},
		"a length":     {gathervCall(0), gathervCall(7), []string{"Gatherv", "sends 7 bytes"}},
		"one is done":  {barrierCall, noCall, []string{"Barrier", "rank 1 finished"}},
		"one too many": {noCall, bcastCall(4, 1), []string{"Bcast", "finished"}},
	} {
		for _, p := range []int{2, 5} {
			for _, callsBefore := range []int{0, 70} {
				t.Run(fmt.Sprint(name, " after ", callsBefore), func(t *testing.T) {
					t.Parallel()
					inEveryPlace(t, p, func(t *testing.T, jobs []bootstrap.Job) {
						checkDisagreement(t, jobs, callsBefore, c.others, c.rankOne, append(c.words[:len(c.words):len(c.words)], "rank 1"))
					})
				})
			}
		}
	}
}

func checkDisagreement(t *testing.T, jobs []bootstrap.Job, callsBefore int, others, rankOne collectiveCall, words []string) {
	returned := make([]error, len(jobs))
	atClose := coretest.Run(jobs, func(c *core.Comm) error {
		call := others
		if c.Rank() == 1 {
			call = rankOne
		}
		for i := 0; i < callsBefore && returned[c.Rank()] == nil; i++ {
			returned[c.Rank()] = c.Barrier(t.Context())
		}
		if returned[c.Rank()] == nil {
			returned[c.Rank()] = call(t.Context(), c)
		}
		return nil
	})
	all := errors.Join(append(returned, atClose...)...)
	if !errors.Is(all, core.ErrMismatch) {
		t.Fatalf("the errors are %v", all)
	}
	for _, word := range words {
		if !strings.Contains(all.Error(), word) {
			t.Errorf("%q is not in:\n%v", word, all)
		}
	}
}

func TestTwoRootsAreFoundAtTheNextCallOrWhenACommunicatorCloses(t *testing.T) {
	for _, next := range []collectiveCall{barrierCall, noCall} {
		inEveryPlace(t, 2, func(t *testing.T, jobs []bootstrap.Job) {
			twoRoots := func(ctx context.Context, world *core.Comm) error {
				c, err := world.Dup()
				if err != nil {
					return err
				}
				return errors.Join(openBoard(ctx, c), c.Bcast(ctx, zeros(4), c.Rank()), next(ctx, c), c.Close())
			}
			checkDisagreement(t, jobs, 0, twoRoots, twoRoots, []string{"rank 0 has Bcast(4 bytes, root 0) and rank 1 has Bcast(4 bytes, root 1)"})
		})
	}
}

func TestASlowRankIsNoDisagreement(t *testing.T) {
	inEveryPlace(t, 4, func(t *testing.T, jobs []bootstrap.Job) {
		allSucceed(t, jobs, func(c *core.Comm) error {
			for i := range 200 {
				if i%90 == 1 && c.Rank() == i%4 {
					time.Sleep(120 * time.Millisecond)
				}
				if err := c.Bcast(t.Context(), zeros(i), i/100); err != nil {
					return err
				}
			}
			return nil
		})
	})
}

func TestACancelledCollectiveBreaksItsCommunicatorOnly(t *testing.T) {
	inEveryPlace(t, 4, func(t *testing.T, jobs []bootstrap.Job) {
		allSucceed(t, jobs, func(world *core.Comm) error {
			c, _ := world.Dup()
			if err := errors.Join(openBoard(t.Context(), c), world.Barrier(t.Context())); err != nil {
				return err
			}
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			if c.Rank() == 2 {
				time.AfterFunc(5*time.Millisecond, cancel)
			}
			if c.Rank() != 3 { // which comes too late
				err := c.Barrier(ctx)
				if !errors.Is(err, core.ErrBroken) || errors.Is(err, context.Canceled) != (c.Rank() == 2) ||
					!strings.Contains(err.Error(), "broken: rank 2 gave up Barrier") {
					return fmt.Errorf("the cancelled Barrier gives %w", err)
				}
			}
			if err := world.Barrier(t.Context()); err != nil {
				return err
			}
			if c.Rank() == 3 {
				_ = c.Barrier(t.Context()) // the others did enter it, so it succeeds if it outruns the news
			}
			if err := c.Barrier(t.Context()); !errors.Is(err, core.ErrBroken) || errors.Is(err, context.Canceled) {
				return fmt.Errorf("the next Barrier gives %w", err)
			}
			return c.Close()
		})
	})
}

func TestADeathFailsEveryWait(t *testing.T) {
	died := errors.New("died")
	inEveryPlace(t, 5, func(t *testing.T, jobs []bootstrap.Job) {
		errs := coretest.Run(jobs, func(c *core.Comm) error {
			for i := 0; ; i++ {
				if c.Rank() == 3 && i == 3 {
					return died
				}
				if err := allreduceCall(1<<18, reduce.Sum, reduce.Int32)(t.Context(), c); errors.Is(err, core.ErrRankFailed) {
					return nil
				} else if err != nil || i == 3 {
					return fmt.Errorf("call %d gives %w", i, err)
				}
			}
		})
		for rank, err := range errs {
			if errors.Is(err, died) != (rank == 3) || err != nil && rank != 3 {
				t.Errorf("rank %d: %v", rank, err)
			}
		}
	})
}

func TestTwoCallsAtOnceAreRefused(t *testing.T) {
	refused := make(chan struct{})
	allSucceed(t, bootstrap.Local(2), func(c *core.Comm) error {
		if c.Rank() == 1 {
			<-refused
			return c.Barrier(t.Context())
		}
		var callers sync.WaitGroup
		var errs [2]error
		for i := range errs {
			callers.Go(func() {
				if errs[i] = c.Barrier(t.Context()); errors.Is(errs[i], core.ErrBusy) {
					errs[i] = nil
					close(refused)
				}
			})
		}
		callers.Wait()
		return errors.Join(errs[:]...)
	})
}

func TestThousandsOfCommunicators(t *testing.T) {
	allSucceed(t, bootstrap.Local(3), func(world *core.Comm) error {
		var open []*core.Comm
		for range 2000 {
			c, err := world.Dup()
			if err == nil {
				err = openBoard(t.Context(), c)
			}
			if err != nil {
				return err
			}
			open = append(open, c)
		}
		if held, _ := world.Runtime().CollectiveHoldings(); held == 0 || held > 9<<20 {
			return fmt.Errorf("the boards take %d bytes a rank", held)
		}
		for _, c := range open {
			if err := c.Close(); err != nil {
				return err
			}
		}
		for start := time.Now(); ; time.Sleep(time.Millisecond) {
			if held, accounts := world.Runtime().CollectiveHoldings(); held == 0 && accounts == 1 {
				return nil
			} else if time.Since(start) > 20*time.Second {
				return fmt.Errorf("%d bytes of boards and %d accounts are left", held, accounts)
			}
		}
	})
}

// bytePacker is plain memory that collectives must treat as a derived datatype.
type bytePacker struct{ memory []byte }

func (p *bytePacker) Size() int                           { return len(p.memory) }
func (p *bytePacker) Pack(dst []byte, offset int) error   { copy(dst, p.memory[offset:]); return nil }
func (p *bytePacker) Unpack(src []byte, offset int) error { copy(p.memory[offset:], src); return nil }

func TestInPlaceWithPackersOnSomeRanks(t *testing.T) {
	const p = 3
	sum, _ := reduce.Predefined(reduce.Sum, reduce.Uint8)
	inEveryPlace(t, p, func(t *testing.T, jobs []bootstrap.Job) {
		allSucceed(t, jobs, func(c *core.Comm) error {
			ctx, rank := t.Context(), c.Rank()
			for _, n := range []int{1, 70_000} {
				// try gives each block a value, makes a call, and checks the value of the first blocks.
				try := func(name string, before func(block int) int, call func(engine.Buffer) error, after ...int) error {
					memory := make([]byte, p*n)
					for i := range memory {
						memory[i] = byte(before(i / n))
					}
					buffer := engine.Buffer{Bytes: memory}
					if rank != 1 {
						buffer = engine.Packed(&bytePacker{memory})
					}
					err := call(buffer)
					for i := 0; i < len(after)*n && err == nil; i++ {
						if int(memory[i]) != after[i/n] {
							err = fmt.Errorf("%s has %d at %d, want %d", name, memory[i], i, after[i/n])
						}
					}
					return err
				}
				both := func(block int) int { return 10*rank + block }
				if err := errors.Join(
					try("Allgather", both, func(b engine.Buffer) error { return c.Allgather(ctx, b, core.InPlace) }, 0, 11, 22),
					try("Alltoall", both, func(b engine.Buffer) error { return c.Alltoall(ctx, b, core.InPlace) }, rank, 10+rank, 20+rank),
					try("Allreduce", both, func(b engine.Buffer) error { return c.Allreduce(ctx, b, core.InPlace, sum) }, 30, 33, 36),
					try("ReduceScatter", both, func(b engine.Buffer) error { return c.ReduceScatter(ctx, b, core.InPlace, sum) }, 30+3*rank),
					try("ReduceScatterv", both, func(b engine.Buffer) error {
						return c.ReduceScatterv(ctx, b, core.InPlace, []int{n, 0, 2 * n}, sum)
					}, [][]int{{30}, {}, {33, 36}}[rank]...),
				); err != nil {
					return err
				}
			}
			return nil
		})
	})
}
