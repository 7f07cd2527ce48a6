package collectives

import (
	"errors"

	"github.com/gorun-mpi/gorun/collectives/board"
	"github.com/gorun-mpi/gorun/collectives/reduce"
)

// Team is one rank's means of running collectives with the others. All ranks make the same calls
// in the same order, one at a time, with arguments that the caller has checked. After an error the
// team can only be closed.
type Team struct {
	group      Group
	rank, size int
	table      *table
	traits     traits
	calls      int // that have done without a board
	lastRoot   int // of a Bcast on the board

	sharing *sharing     // nil if the ranks cannot have a board
	board   *board.Board // nil until a call needs it
	dock    dock
	hosts   *hosts // nil unless there are several, and some have several ranks

	blocks, operands perRank
}

// Place says where a team's ranks are.
type Place struct {
	Hosts []int // for each rank, a number that is equal for ranks that share a host
	Host  Host  // this rank's way to share memory; nil on every rank or on none
}

// NewTeam returns a rank's view of a team. It sends nothing.
func NewTeam(group Group, rank int, place Place) *Team {
	t := newTeam(group, rank, len(place.Hosts), &standard)
	t.settle(place)
	return t
}

func newTeam(group Group, rank, size int, table *table) *Team {
	return &Team{group: group, rank: rank, size: size, table: table}
}

// Close releases the team's board. It waits for nobody.
func (t *Team) Close() error {
	switch {
	case t.hosts != nil:
		return t.hosts.local.Close()
	case t.board != nil:
		t.board = nil
		return errors.Join(t.dock.close(), t.sharing.release())
	}
	return nil
}

// everyone stands for the root in calls whose result goes to all ranks.
const everyone = -1

// wants reports whether this rank gets the result of a call.
func (t *Team) wants(root int) bool { return root == everyone || root == t.rank }

// Barrier returns once every rank has entered it.
func (t *Team) Barrier() error {
	if t.size == 1 {
		return nil
	}
	run, err := choose(t, t.table.barrier, 0, 0)
	if err != nil {
		return err
	}
	return run(t)
}

// Bcast gives every rank the root's data.
func (t *Team) Bcast(data Buffer, root int) error {
	if t.size == 1 {
		return nil
	}
	run, err := choose(t, t.table.bcast, data.size, 0)
	if err != nil {
		return err
	}
	return run(t, data, root)
}

// Gather puts each rank's src in its block of the root's dst.
func (t *Team) Gather(dst, src Buffer, root int) error {
	return t.gather(t.table.gather, Cut(dst, src.size), src, root, src.size, even)
}

// Gatherv is Gather for blocks whose lengths only the root knows.
func (t *Team) Gatherv(dst []Buffer, src Buffer, root int) error {
	return t.gather(t.table.gatherv, List(dst), src, root, 0, 0)
}

// Allgather puts each rank's src in its block of every rank's dst.
func (t *Team) Allgather(dst, src Buffer) error {
	return t.gather(t.table.allgather, Cut(dst, src.size), src, everyone, src.size, even)
}

// Allgatherv is Allgather for blocks of any lengths.
func (t *Team) Allgatherv(dst []Buffer, src Buffer) error {
	blocks := List(dst)
	return t.gather(t.table.allgather, blocks, src, everyone, blocks.longest(), 0)
}

func (t *Team) gather(rows []row[gatherer], dst Blocks, src Buffer, root, bytes int, call traits) error {
	if t.size == 1 {
		return Copy(dst.At(0), src)
	}
	run, err := choose(t, rows, bytes, call)
	if err != nil {
		return err
	}
	return run(t, dst, src, root)
}

// Scatter puts each block of the root's src in that rank's dst.
func (t *Team) Scatter(dst, src Buffer, root int) error {
	return t.scatter(t.table.scatter, dst, Cut(src, dst.size), root, dst.size)
}

// Scatterv is Scatter for blocks whose lengths only the root knows.
func (t *Team) Scatterv(dst Buffer, src []Buffer, root int) error {
	return t.scatter(t.table.scatterv, dst, List(src), root, 0)
}

func (t *Team) scatter(rows []scatterRow, dst Buffer, src Blocks, root, bytes int) error {
	if t.size == 1 {
		return Copy(dst, src.At(0))
	}
	run, err := choose(t, rows, bytes, 0)
	if err != nil {
		return err
	}
	return run(t, dst, src, root)
}

// Alltoall puts block j of rank i's src in block i of rank j's dst, which may be src.
func (t *Team) Alltoall(dst, src Buffer) error {
	block := src.size / t.size
	return t.alltoall(t.table.alltoall, Cut(dst, block), Cut(src, block), block)
}

// Alltoallv is Alltoall for blocks whose lengths only their senders and receivers know.
func (t *Team) Alltoallv(dst, src []Buffer) error {
	return t.alltoall(t.table.alltoallv, List(dst), List(src), 0)
}

func (t *Team) alltoall(rows []alltoallRow, dst, src Blocks, bytes int) error {
	if t.size == 1 {
		return Copy(dst.At(0), src.At(0))
	}
	run, err := choose(t, rows, bytes, 0)
	if err != nil {
		return err
	}
	return run(t, dst, src)
}

// Reduce combines the ranks' src into the root's dst, which may be its src.
func (t *Team) Reduce(dst, src Buffer, op *reduce.Op, root int) error {
	if t.rank != root {
		dst = Buffer{}
	}
	return t.bySegments(t.table.reduce, dst, src, op, root)
}

// Allreduce combines the ranks' src into every rank's dst, which may be its src.
func (t *Team) Allreduce(dst, src Buffer, op *reduce.Op) error {
	if src.size >= leastDocked {
		if docked, err := t.agreeToDock(dst, src, op); err != nil {
			return err
		} else if docked {
			return dockedAllreduce(t, dst, src, op)
		}
	}
	return t.bySegments(t.table.allreduce, dst, src, op, everyone)
}

// Scan combines the src of the ranks up to this one into dst, which may be src.
func (t *Team) Scan(dst, src Buffer, op *reduce.Op) error {
	return t.bySegments(t.table.scan, dst, src, op, everyone)
}

// Exscan combines the src of the ranks before this one into dst, and leaves rank 0's dst alone.
func (t *Team) Exscan(dst, src Buffer, op *reduce.Op) error {
	if t.rank == 0 {
		dst = Buffer{}
	}
	return t.bySegments(t.table.exscan, dst, src, op, everyone)
}

// ReduceScatter combines the ranks' blocks, and leaves each result in the dst of the rank that it
// belongs to. dst may be that rank's block of src.
func (t *Team) ReduceScatter(dst Buffer, src Blocks, op *reduce.Op) error {
	if t.size == 1 {
		return Copy(dst, src.At(0))
	}
	return t.bySlabs(dst, src, op)
}

// ReduceScatterAside is ReduceScatter for a dst that lies on other ranks' blocks.
func (t *Team) ReduceScatterAside(dst Buffer, src Blocks, op *reduce.Op) error {
	result := borrow(dst.Size())
	defer result.release()
	if err := t.ReduceScatter(Bytes(result.bytes), src, op); err != nil {
		return err
	}
	return Copy(dst, Bytes(result.bytes))
}

// perRank is room for one slice for each rank, kept between calls to save allocating. Whoever puts
// a user's memory in it takes that out again.
type perRank [][]byte

func (r *perRank) of(t *Team) [][]byte {
	if *r == nil {
		*r = make([][]byte, t.size)
	}
	return *r
}
