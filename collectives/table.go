package collectives

import (
	"github.com/gorun-mpi/gorun/collectives/board"
	"github.com/gorun-mpi/gorun/collectives/reduce"
)

// traits are facts about a team or a call. Every rank knows them, and knows the same.
type traits uint16

const (
	shared      traits = 1 << iota // the ranks are on one host, and have a board or may yet get one
	crowded                        // that host has more ranks than CPUs
	networked                      // the ranks are on several hosts
	clustered                      // some of those hosts have several ranks
	consecutive                    // each host's ranks follow each other
	paired                         // there are two ranks

	brief    // n is no more than a word
	even     // all blocks have one length
	commutes // the operation may combine data out of rank order
	pairwise // partial results can be passed on, which an exact sum's cannot
	rounds   // the order of operands may change the result
	narrow   // an element fits any part of any board

	// The usual needs of an algorithm.
	ordered      = pairwise
	unordered    = pairwise | commutes
	trading      = shared | paired | brief
	folding      = shared | narrow
	accumulating = shared | narrow | pairwise | commutes
)

// widest is the longest element that is narrow.
const widest = 512

func traitsOf(op *reduce.Op) traits {
	var call traits
	if op.Commutes() {
		call |= commutes
	}
	if op.Exact() == nil {
		call |= pairwise
	}
	if element := op.ID().Type(); element != reduce.Bool && (element < reduce.Int8 || element > reduce.Uint64) {
		call |= rounds
	}
	if op.Size() <= widest {
		call |= narrow
	}
	return call
}

// A row offers an algorithm. The first row that is able and suitable is chosen.
type row[F any] struct {
	run   F
	needs traits // without these it would be wrong

	// It suits calls that have these traits too, and that stay within the limits that are not zero.
	when  traits
	ranks int
	bytes int // n, as the costs have it
	total int // n p
}

type (
	reducer  func(t *Team, dst, src []byte, op *reduce.Op, root int) error
	gatherer func(t *Team, dst Blocks, src Buffer, root int) error

	barrierRow       = row[func(t *Team) error]
	bcastRow         = row[func(t *Team, data Buffer, root int) error]
	scatterRow       = row[func(t *Team, dst Buffer, src Blocks, root int) error]
	alltoallRow      = row[func(t *Team, dst, src Blocks) error]
	reduceScatterRow = row[func(t *Team, dst []byte, src [][]byte, op *reduce.Op) error]
)

type table struct {
	// A board costs as much to open as a hundred short calls, and many communicators make only a
	// few. So this many go by messages, unless their bits would then differ from later calls'.
	patience int

	barrier                         []barrierRow
	bcast                           []bcastRow
	gather, gatherv, allgather      []row[gatherer]
	scatter, scatterv               []scatterRow
	alltoall, alltoallv             []alltoallRow
	reduce, allreduce, scan, exscan []row[reducer]
	reduceScatter                   []reduceScatterRow
}

const kib = 1 << 10

// standard is the one place where algorithms are chosen. The choice rests on bytes and never on
// elements, because ranks may describe the same data by different types.
var standard = table{
	patience: 32,

	barrier: []barrierRow{
		{run: pairBarrier, needs: trading},
		{run: flatBarrier, needs: shared, ranks: 8},
		{run: combiningBarrier, needs: shared},
		{run: hostsBarrier, needs: clustered},
		{run: disseminationBarrier, ranks: 2},
		{run: starBarrier, when: crowded, ranks: 8},
		{run: treeBarrier, when: crowded},
		{run: disseminationBarrier},
	},
	bcast: []bcastRow{
		{run: pairBcast, needs: trading},
		{run: boardBcast, needs: shared},
		{run: hostsBcast, needs: clustered},
		{run: treeBcast, ranks: 2},
		{run: starBcast, when: crowded, ranks: 8},
		{run: treeBcast, bytes: 64 * kib},
		{run: halvesBcast, when: networked},
		{run: treeBcast},
	},
	gather: []row[gatherer]{
		{run: boardGather, needs: shared},
		{run: directGather, ranks: 8},
		{run: treeGather, needs: even, bytes: 1 * kib},
		{run: directGather},
	},
	gatherv: []row[gatherer]{
		{run: boardGatherv, needs: shared},
		{run: directGather},
	},
	scatter: []scatterRow{
		{run: boardScatter, needs: shared},
		{run: directScatter, ranks: 8},
		{run: treeScatter, bytes: 1 * kib},
		{run: directScatter},
	},
	scatterv: []scatterRow{
		{run: boardScatterv, needs: shared},
		{run: directScatter},
	},
	allgather: []row[gatherer]{
		{run: pairAllgather, needs: trading},
		{run: boardGather, needs: shared},
		{run: hostsAllgather, needs: clustered | consecutive | even},
		{run: circulantAllgather, ranks: 2},
		{run: starAllgather, needs: even, when: crowded, ranks: 8, total: 16 * kib},
		{run: treeAllgather, needs: even, when: crowded, total: 16 * kib},
		{run: circulantAllgather},
	},
	alltoall: []alltoallRow{
		{run: pairAlltoall, needs: trading},
		{run: boardAlltoall, needs: shared},
		{run: pairwiseAlltoall, ranks: 3},
		{run: starAlltoall, when: crowded, ranks: 8, total: 16 * kib},
		{run: bruckAlltoall, bytes: 1 * kib},
		{run: pairwiseAlltoall},
	},
	alltoallv: []alltoallRow{
		{run: boardAlltoallv, needs: shared},
		{run: pairwiseAlltoall},
	},
	reduce: []row[reducer]{
		{run: pairReduce, needs: trading | ordered},
		{run: flatReduce, needs: folding, total: 32 * kib},
		{run: chainReduce, needs: accumulating, ranks: 32},
		{run: slicedReduce, needs: folding},
		{run: hostsReduce, needs: clustered | unordered},
		{run: hostsReduce, needs: clustered | consecutive | ordered},
		{run: pipelinedReduce, needs: ordered, ranks: 2},
		{run: treeReduce, needs: ordered, bytes: 64 * kib},
		{run: halvesReduce, needs: unordered, when: networked},
		{run: pipelinedReduce, needs: ordered},
		{run: widened(func(t *table) []row[reducer] { return t.reduce })},
	},
	allreduce: []row[reducer]{
		{run: pairReduce, needs: trading | ordered},
		{run: flatReduce, needs: folding, ranks: 2, bytes: 8 * kib},
		{run: flatReduce, needs: folding, ranks: 8, total: 1 * kib},
		{run: combiningAllreduce, needs: folding | ordered, bytes: 1 * kib},
		{run: combiningAllreduce, needs: folding | ordered, when: crowded, bytes: 16 * kib},
		{run: relayAllreduce, needs: accumulating, ranks: 2},
		{run: slicedReduce, needs: folding, bytes: 512 * kib},
		{run: relayAllreduce, needs: accumulating, ranks: 32},
		{run: slicedReduce, needs: folding},
		{run: hostsAllreduce, needs: clustered | unordered},
		{run: hostsAllreduce, needs: clustered | consecutive | ordered},
		{run: doublingAllreduce, needs: ordered, ranks: 2, bytes: 64 * kib},
		{run: starAllreduce, needs: ordered, when: crowded, ranks: 8, bytes: 16 * kib},
		{run: treeAllreduce, needs: ordered, when: crowded, bytes: 64 * kib},
		{run: doublingAllreduce, needs: ordered, bytes: 16 * kib},
		{run: halvesAllreduce, needs: unordered, when: networked},
		{run: pipelinedAllreduce, needs: unordered},
		{run: doublingAllreduce, needs: ordered},
		{run: widened(func(t *table) []row[reducer] { return t.allreduce })},
	},
	reduceScatter: []reduceScatterRow{
		{run: slicedReduceScatter, needs: folding, bytes: 32 * kib},
		{run: relayReduceScatter, needs: accumulating},
		{run: slicedReduceScatter, needs: folding},
		{run: ringReduceScatter, needs: unordered, ranks: 3},
		{run: circulantReduceScatter, needs: unordered, bytes: 16 * kib},
		{run: directReduceScatter, needs: unordered, when: crowded, ranks: 8},
		{run: circulantReduceScatter, needs: unordered, bytes: 64 * kib},
		{run: ringReduceScatter, needs: unordered},
		{run: treesReduceScatter, needs: ordered},
		{run: widenedReduceScatter},
	},
	scan: []row[reducer]{
		{run: flatScan, needs: folding, total: 32 * kib},
		{run: chainScan, needs: folding | ordered},
		{run: doublingScan, needs: ordered},
		{run: widened(func(t *table) []row[reducer] { return t.scan })},
	},
	exscan: []row[reducer]{
		{run: flatExscan, needs: folding, total: 32 * kib},
		{run: chainExscan, needs: folding | ordered},
		{run: doublingExscan, needs: ordered},
		{run: widened(func(t *table) []row[reducer] { return t.exscan })},
	},
}

// choose returns the algorithm for a call. It opens the board when a call first needs it.
func choose[F any](t *Team, rows []row[F], bytes int, call traits) (F, error) {
	if bytes <= board.Word {
		call |= brief
	}
	var without traits
	if t.board == nil && t.calls < t.table.patience && bytes <= 16*kib && call&rounds == 0 {
		t.calls++
		without = shared
	}
	for i := 0; ; i++ {
		r := &rows[i]
		if (r.needs|r.when)&^(t.traits&^without|call) != 0 ||
			exceeds(t.size, r.ranks) || exceeds(bytes, r.bytes) || exceeds(bytes*t.size, r.total) {
			continue
		}
		if r.needs&shared == 0 || t.board != nil {
			return r.run, nil
		}
		if err := t.openBoard(); err != nil {
			return r.run, err
		}
		i = -1 // the traits have changed
	}
}

func exceeds(value, limit int) bool { return limit != 0 && value > limit }
