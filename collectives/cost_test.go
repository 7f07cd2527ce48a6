package collectives

import (
	"math/bits"
	"testing"

	"github.com/gorun-mpi/gorun/collectives/reduce"
)

// A cost is what an algorithm's comment states for a power of two of ranks.
type cost struct {
	name          string
	run           func(t *Team) error
	rounds, bytes int
}

// checkCosts runs algorithms on p hosts. Its rounds are the longest chain of messages.
func checkCosts(t *testing.T, p int, costs []cost) {
	type bill struct{ rounds, bytes int }
	bills := make([][]bill, p)
	run(t, p, options{}, func(team *Team) error {
		e := team.group.(*endpoint)
		for _, c := range costs {
			e.round, e.bytesSent = 0, 0
			if err := c.run(team); err != nil {
				return err
			}
			bills[e.rank] = append(bills[e.rank], bill{e.round, e.bytesSent})
		}
		return nil
	})
	for i, c := range costs {
		var most bill
		for _, own := range bills {
			most = bill{max(most.rounds, own[i].rounds), max(most.bytes, own[i].bytes)}
		}
		if most != (bill{c.rounds, c.bytes}) {
			t.Errorf("%s takes %d rounds and %d bytes at %d ranks, and states %d and %d", c.name, most.rounds, most.bytes, p, c.rounds, c.bytes)
		}
	}
}

var byteSum = predefined(reduce.Sum, reduce.Uint8)

func zeros(n int) Buffer { return Bytes(make([]byte, n)) }

func combining(run reducer, n int) func(*Team) error {
	return func(t *Team) error {
		data := make([]byte, n)
		return run(t, data, data, byteSum, 0)
	}
}

func bcasting(run func(*Team, Buffer, int) error, n int) func(*Team) error {
	return func(t *Team) error { return run(t, zeros(n), 0) }
}

// The calls below have blocks of one byte.

func gathering(run gatherer) func(*Team) error {
	return func(t *Team) error { return run(t, Cut(zeros(t.size), 1), zeros(1), 0) }
}

func scattering(run func(*Team, Buffer, Blocks, int) error) func(*Team) error {
	return func(t *Team) error { return run(t, zeros(1), Cut(zeros(t.size), 1), 0) }
}

func swapping(run func(*Team, Blocks, Blocks) error) func(*Team) error {
	return func(t *Team) error { return run(t, Cut(zeros(t.size), 1), Cut(zeros(t.size), 1)) }
}

func reduceScattering(run func(*Team, []byte, [][]byte, *reduce.Op) error) func(*Team) error {
	return func(t *Team) error {
		blocks, _ := t.cut(make([]byte, t.size), byteSum)
		return run(t, make([]byte, 1), blocks, byteSum)
	}
}

func TestCostsAt4096Ranks(t *testing.T) {
	const p, log, n = 4096, 12, 8
	checkCosts(t, p, []cost{
		{"disseminationBarrier", disseminationBarrier, log, 0},
		{"treeBarrier", treeBarrier, 2 * log, 0},
		{"treeBcast", bcasting(treeBcast, n), log, n * log},
		{"halvesBcast", bcasting(halvesBcast, p), 2*log - 1, 2 * (p - 1)},
		{"directGather", gathering(directGather), 1, 1},
		{"treeGather", gathering(treeGather), log, p / 2},
		{"directScatter", scattering(directScatter), 1, p - 1},
		{"treeScatter", scattering(treeScatter), log, p - 1},
		{"circulantAllgather", gathering(circulantAllgather), log, p - 1},
		{"treeAllgather", gathering(treeAllgather), 2 * log, p * log},
		{"bruckAlltoall", swapping(bruckAlltoall), log, p / 2 * log},
		{"treeReduce", combining(treeReduce, n), log, n},
		{"halvesReduce", combining(halvesReduce, p), log + 1, p},
		{"doublingAllreduce", combining(doublingAllreduce, n), log, n * log},
		{"treeAllreduce", combining(treeAllreduce, n), 2 * log, n * log},
		{"halvesAllreduce", combining(halvesAllreduce, p), 2 * log, 2 * (p - 1)},
		{"circulantReduceScatter", reduceScattering(circulantReduceScatter), log, p - 1},
		{"doublingScan", combining(doublingScan, n), log, n * log},
		{"doublingExscan", combining(doublingExscan, n), log, n * log},
	})
}

// These send p² messages, or serve only a few ranks.
func TestCostsAtFewerRanks(t *testing.T) {
	p := 128
	if *long {
		p = 4096
	}
	checkCosts(t, p, []cost{
		{"pairwiseAlltoall", swapping(pairwiseAlltoall), p / pairwiseWindow, p - 1},
		{"ringReduceScatter", reduceScattering(ringReduceScatter), p - 1, p - 1},
		{"starBarrier", starBarrier, 2, 0},
		{"starBcast", bcasting(starBcast, 8), 1, 8 * (p - 1)},
		{"starAllreduce", combining(starAllreduce, 8), 2, 8 * (p - 1)},
		{"starAllgather", gathering(starAllgather), 2, p * (p - 1)},
		{"starAlltoall", swapping(starAlltoall), 2, p * (p - 1)},
	})
}

func TestOnlyLeadersUseTheNetwork(t *testing.T) {
	const hosts, perHost, n = 32, 6, 1000
	log := bits.Len(hosts - 1)
	ranks := run(t, hosts*perHost, options{table: &eager, hosts: func(rank int) int { return rank / perHost }}, func(team *Team) error {
		if err := team.Barrier(); err != nil { // opens the boards, by messages
			return err
		}
		e := team.group.(*endpoint)
		e.bytesSent, e.partners = 0, map[int]bool{}
		trial := newTrial(team, n, 0)
		trial.op = byteSum
		return trial.allreduce()
	})
	for rank, e := range ranks {
		partners := 0
		if rank%perHost == 0 {
			partners = log
		}
		if len(e.partners) != partners || e.bytesSent != n*partners {
			t.Fatalf("rank %d sends %d bytes and has %d partners, want %d of those", rank, e.bytesSent, len(e.partners), partners)
		}
	}
}
