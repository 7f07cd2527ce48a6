package collectives

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"path"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
)

var long = flag.Bool("long", false, "try long data at every number of ranks")

// Lengths in bytes: around a cell, a line and a page, and beyond a piece, a ring and a segment.
var (
	shortLengths = []int{0, 1, 8, 56, 57, 200, 1031, 4104}
	longLengths  = []int{70_001, 1_100_003}
)

// eager is the standard table with a board from the first call.
var eager = func() table {
	t := standard
	t.patience = 0
	return t
}()

func TestEveryAlgorithm(t *testing.T) {
	force(t, "Barrier", func(t *table) *[]barrierRow { return &t.barrier }, nil, 0)
	force(t, "Bcast", func(t *table) *[]bcastRow { return &t.bcast }, (*trial).bcast, 0)
	force(t, "Gather", func(t *table) *[]row[gatherer] { return &t.gather }, (*trial).gather, inBlocks)
	force(t, "Allgather", func(t *table) *[]row[gatherer] { return &t.allgather }, (*trial).allgather, inBlocks)
	force(t, "Scatter", func(t *table) *[]scatterRow { return &t.scatter }, (*trial).scatter, inBlocks)
	force(t, "Alltoall", func(t *table) *[]alltoallRow { return &t.alltoall }, (*trial).alltoall, inBlocks)
	force(t, "Gatherv", func(t *table) *[]row[gatherer] { return &t.gatherv }, (*trial).gather, inBlocks)
	force(t, "Scatterv", func(t *table) *[]scatterRow { return &t.scatterv }, (*trial).scatter, inBlocks)
	force(t, "Alltoallv", func(t *table) *[]alltoallRow { return &t.alltoallv }, (*trial).alltoall, inBlocks)
	force(t, "Reduce", func(t *table) *[]row[reducer] { return &t.reduce }, (*trial).reduce, reducing)
	force(t, "Allreduce", func(t *table) *[]row[reducer] { return &t.allreduce }, (*trial).allreduce, reducing)
	force(t, "Scan", func(t *table) *[]row[reducer] { return &t.scan }, (*trial).scan, reducing)
	force(t, "Exscan", func(t *table) *[]row[reducer] { return &t.exscan }, (*trial).exscan, reducing)
	force(t, "ReduceScatter", func(t *table) *[]reduceScatterRow { return &t.reduceScatter }, (*trial).reduceScatter, inBlocks|reducing)
}

type nature int

const (
	inBlocks nature = 1 << iota
	reducing
)

func nameOf(f any) string {
	name := runtime.FuncForPC(reflect.ValueOf(f).Pointer()).Name()
	if strings.Contains(name, ".widened.") {
		return "widened"
	}
	return strings.TrimPrefix(path.Ext(name), ".")
}

// force tests each algorithm that the table has for a collective, by putting it first with no
// limits. Where it would be wrong, the rest of the table takes over.
func force[F any](t *testing.T, collective string, rowsOf func(*table) *[]row[F], check func(*trial) error, n nature) {
	type variant struct {
		name  string
		needs traits
	}
	var done []variant
	for _, r := range *rowsOf(&standard) {
		v := variant{nameOf(r.run), r.needs}
		if slices.Contains(done, v) {
			continue
		}
		done = append(done, v)
		forced := eager
		if !strings.HasPrefix(v.name, "widened") { // those come last, and serve only what nothing else does
			*rowsOf(&forced) = slices.Insert(slices.Clone(*rowsOf(&standard)), 0, row[F]{run: r.run, needs: r.needs})
		}
		t.Run(collective+"/"+v.name, func(t *testing.T) {
			for p := 1; p <= 17; p++ {
				o := placeFor(r.needs, p)
				o.table = &forced
				if check == nil {
					testBarrier(t, p, o)
					continue
				}
				lengths := shortLengths
				if r.needs&paired != 0 {
					lengths = []int{0, 1, 8, 8, 3, 8, 8, 8}
				} else if p == 2 || p == 5 || *long {
					lengths = slices.Concat(lengths, longLengths)
				} else if p == 12 {
					lengths = slices.Concat(lengths, longLengths[:1])
				}
				run(t, p, o, func(team *Team) error { return try(team, lengths, r.needs, check, n) })
			}
		})
	}
}

// placeFor returns a place that has the traits, and that varies in other ways with p.
func placeFor(needs traits, p int) options {
	o := options{crowded: p%2 == 1}
	if p%3 != 2 {
		o.held = generosity // the smallest board
	}
	switch {
	case needs&shared != 0:
		o.hosts = oneHost
	case needs&consecutive != 0:
		o.hosts = func(rank int) int { return (rank + 1) / 3 }
	case needs&clustered != 0:
		o.hosts = func(rank int) int { return rank * rank % 5 }
	}
	return o
}

func try(team *Team, lengths []int, needs traits, check func(*trial) error, n nature) error {
	turn := 0
	for _, length := range lengths {
		for i, op := range ops {
			unable := needs&(commutes|pairwise|narrow)&^traitsOf(op) != 0
			slow := length > 1e5 && op != sum && (i > 2 || team.size > 2) && !*long
			if n&reducing == 0 && i > 1 || n&reducing != 0 && (unable || slow) {
				continue
			}
			for _, uneven := range []bool{false, true}[:1+n&inBlocks] {
				turn++
				trial := newTrial(team, length, turn+i)
				if trial.uneven = uneven; n&reducing != 0 {
					trial.op, trial.n = op, (length+op.Size()-1)/op.Size()
				}
				if err := check(trial); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func testBarrier(t *testing.T, p int, o options) {
	var entered atomic.Int64
	run(t, p, o, func(team *Team) error {
		for round := 1; round <= 70; round++ {
			if round%p == team.rank {
				runtime.Gosched()
			}
			entered.Add(1)
			if err := team.Barrier(); err != nil {
				return err
			}
			if got := entered.Load(); got < int64(round*p) {
				return fmt.Errorf("it left barrier %d when only %d had entered", round, got-int64((round-1)*p))
			}
		}
		return nil
	})
}

// everything makes every kind of call in a row, so that each meets what the others left behind.
func everything(team *Team, lengths ...int) error {
	turn := 0
	for _, length := range lengths {
		for _, check := range []func(*trial) error{
			(*trial).bcast, (*trial).gather, (*trial).reduce, (*trial).scatter, (*trial).allgather,
			(*trial).scan, (*trial).alltoall, (*trial).allreduce, (*trial).exscan, (*trial).reduceScatter,
		} {
			turn++
			trial := newTrial(team, length, turn)
			trial.op = ops[turn%3]
			if err := check(trial); err != nil {
				return fmt.Errorf("%s: %w", nameOf(check), err)
			}
		}
	}
	return team.Barrier()
}

func TestTheTableAsItIs(t *testing.T) {
	for name, c := range map[string]struct {
		p int
		options
		board bool
	}{
		"one host":           {4, options{hosts: oneHost}, true},
		"a crowded host":     {8, options{hosts: oneHost, crowded: true}, true},
		"many ranks":         {70, options{hosts: oneHost, held: generosity}, true},
		"too many boards":    {6, options{hosts: oneHost, crowded: true, held: maxHeld}, false},
		"no memory to share": {5, options{hosts: oneHost, cannotAt: 1}, false},
		"a rank left out":    {5, options{hosts: oneHost, cannotAt: 4}, false},
		"one host without":   {9, options{hosts: func(rank int) int { return rank / 3 }, cannotAt: 5}, false},
		"ranks dealt out":    {7, options{hosts: func(rank int) int { return rank % 2 }}, false},
		"many hosts":         {40, options{}, false},
	} {
		t.Run(name, func(t *testing.T) {
			run(t, c.p, c.options, func(team *Team) error {
				if err := everything(team, 1, 0, 3000/c.p, 3, 40000/c.p); err != nil {
					return err
				}
				if got := team.board != nil; got != c.board {
					return fmt.Errorf("having a board is %t", got)
				}
				return nil
			})
		})
	}
}

// Runs of one root fill a pair's line, or let the root get a lap ahead. Turns make the next root keen.
func TestRootsInRunsAndInTurns(t *testing.T) {
	for _, p := range []int{2, 5} {
		for _, crowded := range []bool{false, true} {
			run(t, p, options{hosts: oneHost, crowded: crowded, cpus: 2, table: &eager}, func(team *Team) error {
				random := rand.New(rand.NewPCG(3, 4))
				checks := []func(*trial) error{(*trial).bcast, (*trial).reduce, (*trial).allreduce, (*trial).scatter}
				for root := 0; root < 100; root += random.IntN(2) {
					check, n, stride := checks[random.IntN(len(checks))], []int{1, 8, 8, 5000}[random.IntN(4)], random.IntN(2)
					for i := range []int{1, 2, 3, 40}[random.IntN(4)] {
						trial := newTrial(team, n, i)
						trial.root, trial.op = (root+i*stride)%p, byteSum
						if err := check(trial); err != nil {
							return fmt.Errorf("%s: %w", nameOf(check), err)
						}
					}
				}
				return nil
			})
		}
	}
}

func TestAlltoallvOfOneLongBlock(t *testing.T) {
	const p, long = 4, 100_000
	ranks := run(t, p, options{hosts: oneHost, table: &eager}, func(team *Team) error {
		dst, src := make([]Buffer, p), make([]Buffer, p)
		trial := newTrial(team, long, 0)
		var want []byte
		switch team.rank {
		case 1:
			src[2] = trial.holding(data(1, 2, long))
		case 2:
			dst[1], want = trial.blank(long), data(1, 2, long)
		}
		return trial.expect(team.Alltoallv(dst, src), dst[1], want)
	})
	if ranks[1].bytesSent < long {
		t.Error("it went through the board, in steps that every rank had to take")
	}
}

func TestBlocksLongerThanOneMessage(t *testing.T) {
	run(t, 2, options{}, func(team *Team) error {
		exact, over := newTrial(team, pairwisePiece, 0), newTrial(team, pairwisePiece+5, 1)
		exact.inPlace, over.inPlace = team.rank == 0, team.rank == 1
		return errors.Join(exact.alltoall(), over.alltoall())
	})
}
