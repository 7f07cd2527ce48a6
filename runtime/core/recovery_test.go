package core_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gorun-mpi/gorun/runtime/bootstrap"
	"github.com/gorun-mpi/gorun/runtime/core"
	"github.com/gorun-mpi/gorun/runtime/core/coretest"
)

var errDied = errors.New("died")

// survivorsSucceed runs a job in which ranks die by returning errDied.
func survivorsSucceed(t *testing.T, jobs []bootstrap.Job, f func(*core.Comm) error) {
	t.Helper()
	for rank, err := range coretest.Run(jobs, f) {
		if err != nil && !errors.Is(err, errDied) {
			t.Errorf("rank %d: %v", rank, err)
		}
	}
}

func TestSurvivorsAgreeAndShrink(t *testing.T) {
	inEveryPlace(t, 5, func(t *testing.T, jobs []bootstrap.Job) {
		survivorsSucceed(t, jobs, func(c *core.Comm) error {
			ctx, own := t.Context(), ^uint32(1<<c.Rank())
			if flag, err := c.Agree(ctx, own); c.Rank() == 0 {
				return errDied
			} else if err != nil || ^flag != 0b11111 {
				return fmt.Errorf("the first Agree gives %b, %w", ^flag, err)
			}
			if err := c.Barrier(ctx); !errors.Is(err, core.ErrRankFailed) || !strings.Contains(err.Error(), "rank 0 is lost") {
				return fmt.Errorf("Barrier gives %w", err)
			}
			if flag, err := c.Agree(ctx, own); !errors.Is(err, core.ErrRankFailed) || ^flag != 0b11110 {
				return fmt.Errorf("Agree after the death gives %b, %w", ^flag, err)
			}
			if failed := c.Failed(); !slices.Equal(failed, []int{0}) || c.Acknowledge(0) != 0 || c.Acknowledge(9) != 1 {
				return fmt.Errorf("the failed ranks are %v", failed)
			}
			if _, err := c.Agree(ctx, own); err != nil {
				return err
			}
			rest, err := c.Shrink(ctx)
			if err != nil {
				return err
			}
			if rest.Size() != 4 || rest.Rank() != c.Rank()-1 {
				return fmt.Errorf("it has become rank %d of %d", rest.Rank(), rest.Size())
			}
			return errors.Join(c.Close(), rest.Barrier(ctx))
		})
	})
}

func TestAKnownDeathFailsACallThatWouldNotWait(t *testing.T) {
	inEveryPlace(t, 2, func(t *testing.T, jobs []bootstrap.Job) {
		survivorsSucceed(t, jobs, func(c *core.Comm) error {
			_ = openBoard(t.Context(), c) // which the death may cut short
			if c.Rank() == 1 {
				return errDied
			}
			for len(c.Failed()) == 0 {
				time.Sleep(time.Millisecond)
			}
			if err := c.Bcast(t.Context(), zeros(1), 0); !errors.Is(err, core.ErrRankFailed) || !strings.Contains(err.Error(), "rank 1") {
				return fmt.Errorf("Bcast gives %w", err)
			}
			return nil
		})
	})
}

func TestRevokeEndsEveryWait(t *testing.T) {
	inEveryPlace(t, 4, func(t *testing.T, jobs []bootstrap.Job) {
		allSucceed(t, jobs, func(c *core.Comm) error {
			ctx := t.Context()
			err := openBoard(ctx, c)
			if err == nil {
				_, err = c.Agree(ctx, 0)
			}
			switch {
			case err != nil:
				return err
			case c.Rank() == 0:
				_, err = c.Recv(ctx, zeros(1), core.AnySource, 0)
			case c.Rank() == 2:
				err = errors.Join(c.Revoke(), c.Bcast(ctx, zeros(1), 2))
			default:
				err = c.Barrier(ctx)
			}
			if !errors.Is(err, core.ErrRevoked) || !strings.Contains(err.Error(), "revoked by rank 2") || !c.Revoked() {
				return fmt.Errorf("the wait gives %w", err)
			}
			whole, err := c.Shrink(ctx)
			if err != nil || whole.Size() != 4 {
				return fmt.Errorf("Shrink gives %v, %w", whole, err)
			}
			return whole.Barrier(ctx)
		})
	})
}

// The leaders die one after another, at any point of any agreement.
func TestAgreementsOutliveTheirLeaders(t *testing.T) {
	const p, doomed, rounds = 6, 3, 12
	for seed := range uint64(40) {
		var verdicts [p][]string
		survivorsSucceed(t, bootstrap.Local(p), func(c *core.Comm) error {
			random := rand.New(rand.NewPCG(seed, uint64(c.Rank())))
			last := random.IntN(3) + c.Rank()
			for round := range rounds {
				rest := c.BeginAgree(^uint32(1 << c.Rank()))
				if c.Rank() < doomed && round == last {
					for start := time.Now(); time.Since(start) < time.Duration(random.IntN(300))*time.Microsecond; {
						_, _, _ = c.TryPeek(core.AnySource, 0) // lets signals arrive
					}
					return errDied
				}
				flag, err := rest(t.Context())
				if err != nil && !errors.Is(err, core.ErrRankFailed) || ^flag>>doomed != 1<<(p-doomed)-1 {
					return fmt.Errorf("Agree gives %b, %w", ^flag, err)
				}
				verdicts[c.Rank()] = append(verdicts[c.Rank()], fmt.Sprintf("%b %t", ^flag, err == nil))
			}
			return nil
		})
		for _, own := range verdicts[doomed:] {
			if !slices.Equal(own, verdicts[p-1]) {
				t.Fatalf("seed %d: the verdicts are %q", seed, verdicts)
			}
		}
	}
}
