package collectives

import (
	"github.com/gorun-mpi/gorun/collectives/board"
	"github.com/gorun-mpi/gorun/collectives/reduce"
)

// A Mover is a Packer whose data a device copies by itself, in the order in which the copies were
// started. Its owner lets them all end before the team's next call.
type Mover interface {
	// Device is equal for Movers whose copies keep one order.
	Device() any

	// Pin lets the device reach some memory until unpin is called, or declines with nil.
	// It may rewrite that memory.
	Pin(memory []byte) (unpin func())

	StartPack(dst []byte, offset int) error
	StartUnpack(src []byte, offset int) error

	// AwaitPack waits for the oldest StartPack that it has not waited for.
	AwaitPack() error
}

// A dock is shared memory that the ranks' devices copy to and from. It has a lane for each rank's
// data and one for the result. Pieces take the slots of a lane in turn.
type dock struct {
	sharing
	refused bool // the ranks could not have one
	turn    int  // the pieces so far

	device any       // the one that has pinned it
	unpins [2]func() // of this rank's lane and the result's
}

const (
	laneBytes   = 2 << 20
	leastDocked = 64 * kib // a shorter call takes as long as the device needs to answer

	// Starting a copy costs as much as moving 300 KiB. A lane must hold the pieces that are ahead.
	leastPiece, longestPiece = 256 * kib, 512 * kib
	piecesAhead              = 3
)

func (d *dock) lane(rank int) []byte { return d.memory[rank*laneBytes:][:laneBytes] }

// dockedAllreduce has each rank combine one slice of every piece, and leaves all the copying to the
// devices. It keeps rank order, and rounds an exact sum once.
//
// A result's slot is free again once every rank has a later piece on the dock, since that copy was
// started after the result's.
// Cost: one step for each piece, of two phases, and n bytes read by each CPU.
func dockedAllreduce(t *Team, dst, src Buffer, op *reduce.Op) error {
	b, d, to, from := t.board, &t.dock, dst.data.(Mover), src.data.(Mover)
	length := elements(min(max(src.size/8, leastPiece), longestPiece), op)
	pieces, first := (src.size+length-1)/length, d.turn
	d.turn += pieces
	slot := func(lane, i int) []byte {
		return d.lane(lane)[(first+i)%(laneBytes/length)*length:][:min(length, src.size-i*length)]
	}
	operands := t.operands.of(t)
	defer clear(operands)
	for i, fetched := 0, 0; i < pieces; i++ {
		for ; fetched < min(i+piecesAhead, pieces); fetched++ {
			if err := from.StartPack(slot(t.rank, fetched), src.offset+fetched*length); err != nil {
				return err
			}
		}
		step, err := b.Begin(0, 1)
		if err != nil {
			return err
		}
		if err := from.AwaitPack(); err != nil {
			return err
		}
		if err := t.meet(step, 1); err != nil {
			return err
		}
		result := slot(t.size, i)
		slice := t.share(len(result), op)
		for rank := range operands {
			operands[rank] = piece(slot(rank, i), t.rank*slice, slice)
		}
		op.Fold(piece(result, t.rank*slice, slice), operands)
		if err := t.meet(step, 2); err != nil {
			return err
		}
		b.Finish()
		if err := to.StartUnpack(result, dst.offset+i*length); err != nil {
			return err
		}
	}
	return nil
}

// meet posts a phase, and waits until every rank has.
func (t *Team) meet(step *board.Step, phase int) error {
	t.board.Post(step, phase)
	return t.board.AwaitAll(step, phase)
}

// A rank's vote on using the dock.
const (
	against = iota
	unpinned
	ready
)

// agreeToDock reports whether the dock is ready for an Allreduce, which it is only if every rank's
// data are on a device. Ranks whose data are not say so and go on, without waiting for anyone.
func (t *Team) agreeToDock(dst, src Buffer, op *reduce.Op) (bool, error) {
	if t.traits&shared == 0 || t.dock.refused || op.Size() > widest {
		return false, nil
	}
	if t.board == nil {
		if err := t.openBoard(); err != nil || t.board == nil {
			return false, err
		}
	}
	vote := byte(against)
	to, _ := dst.data.(Mover)
	from, _ := src.data.(Mover)
	if to != nil && from != nil && to.Device() == from.Device() {
		if vote = unpinned; t.dock.device == from.Device() {
			vote = ready
		}
	}
	b := t.board
	step, err := b.Begin(1, t.size)
	if err != nil {
		return false, err
	}
	b.Part(step, t.rank)[0] = vote
	b.Post(step, 1)
	for distance := 1; distance < t.size && vote != against; distance++ {
		if err := b.Await(step, t.behind(distance), 1); err != nil {
			return false, err
		}
		vote = min(vote, b.Part(step, t.behind(distance))[0])
	}
	b.Finish()
	if vote == unpinned {
		return t.openDock(from)
	}
	return vote == ready, nil
}

// openDock gives either every rank a dock that its device has pinned, or none for good.
func (t *Team) openDock(from Mover) (bool, error) {
	d := &t.dock
	d.host = t.sharing.host
	if d.device != from.Device() {
		d.unpin()
	}
	held := [2]uint64{uint64(d.host.Held().Load())}
	err := t.agreeOnGreatest(&held)
	if err == nil && d.memory == nil && held[0] < maxHeld {
		err = t.claim(&d.sharing, (t.size+1)*laneBytes)
	}
	if err != nil {
		return false, err
	}
	if d.memory != nil && d.device == nil {
		d.device, d.unpins = from.Device(), [2]func(){from.Pin(d.lane(t.rank)), from.Pin(d.lane(t.size))}
	}
	refused := [2]uint64{truth(d.unpins[0] == nil || d.unpins[1] == nil)}
	if err := t.agreeOnGreatest(&refused); err != nil {
		return false, err
	}
	if d.refused = refused[0] != 0; d.refused {
		return false, d.close()
	}
	return true, nil
}

func (d *dock) unpin() {
	for _, unpin := range d.unpins {
		if unpin != nil {
			unpin()
		}
	}
	d.device, d.unpins = nil, [2]func(){}
}

func (d *dock) close() error {
	if d.memory == nil {
		return nil
	}
	d.unpin()
	err := d.release()
	d.memory = nil
	return err
}
