package collectives

import (
	"math"

	"github.com/gorun-mpi/gorun/collectives/board"
)

// The algorithms here move data through the board, a piece at a time: one copy in, and one copy
// out for each rank that wants them. Packers work straight on the board's memory.

// pieceBytes returns how much a part of a step should hold. Ranks that run side by side want pieces
// no longer than most, so that the reader starts early and finds them in the cache. Ranks that
// take turns want long ones, so that they seldom have to switch.
func (t *Team) pieceBytes(most, parts int) int {
	if t.traits&crowded != 0 {
		most = turnBytes
	}
	return min(most, t.board.Room(parts))
}

const (
	streamBytes = 32 << 10  // for data that flow one way
	swapBytes   = 64 << 10  // for data that flow both ways, where no rank is idle at the start
	turnBytes   = 256 << 10 // for ranks that take turns
)

// boardBcast lets the root run ahead of the others as far as the board has room.
// Cost: one step for each piece.
func boardBcast(t *Team, data Buffer, root int) error {
	b, length, next := t.board, t.pieceBytes(streamBytes, 1), t.isNextRoot(root)
	for at := 0; at == 0 || at < data.size; at += length {
		step, err := b.Begin(min(length, data.size-at), 1)
		if err != nil {
			return err
		}
		if t.rank == root {
			if err := data.Pack(b.Part(step, root), at); err != nil {
				return err
			}
			b.Post(step, 1)
		} else {
			if err := t.awaitRoot(step, root, next); err != nil {
				return err
			}
			if err := data.Unpack(b.Part(step, root), at); err != nil {
				return err
			}
		}
		b.Finish()
	}
	return nil
}

// isNextRoot guesses that the ranks take turns as root, as in a matrix factorisation, if the last
// two did.
func (t *Team) isNextRoot(root int) bool {
	last := t.lastRoot
	t.lastRoot = root
	return t.traits&crowded != 0 && root == t.behind(1) && last == t.wrap(root+t.size-1)
}

func (t *Team) awaitRoot(step *board.Step, root int, next bool) error {
	if next {
		return t.board.AwaitKeenly(step, root, 1)
	}
	return t.board.Await(step, root, 1)
}

// boardGather has each rank post a piece of its block, for the root or for everyone.
// Cost: one step for each piece.
func boardGather(t *Team, dst Blocks, src Buffer, root int) error {
	b, length, end := t.board, t.pieceBytes(swapBytes, t.size), dst.longest()
	for at := 0; at == 0 || at < end; at += length {
		step, err := b.Begin(min(length, end-at), t.size)
		if err != nil {
			return err
		}
		if t.rank != root {
			if err := src.Pack(b.Part(step, t.rank), at); err != nil {
				return err
			}
			b.Post(step, 1)
		}
		if t.wants(root) {
			if err := Copy(dst.At(t.rank).Piece(at, length), src.Piece(at, length)); err != nil {
				return err
			}
			if err := b.AwaitAll(step, 1); err != nil {
				return err
			}
			for distance := 1; distance < t.size; distance++ {
				from := t.behind(distance)
				if err := dst.At(from).Unpack(b.Part(step, from), at); err != nil {
					return err
				}
			}
		}
		b.Finish()
	}
	return nil
}

// boardScatter has the root fill every other rank's part.
// Cost: one step for each piece.
func boardScatter(t *Team, dst Buffer, src Blocks, root int) error {
	b, length := t.board, t.pieceBytes(streamBytes, t.size)
	for at := 0; at == 0 || at < dst.size; at += length {
		step, err := b.Begin(min(length, dst.size-at), t.size)
		if err != nil {
			return err
		}
		if t.rank == root {
			for distance := 1; distance < t.size; distance++ {
				to := t.ahead(distance)
				if err := src.At(to).Pack(b.Part(step, to), at); err != nil {
					return err
				}
				b.PostFor(step, to, 1)
			}
			err = Copy(dst.Piece(at, length), src.At(root).Piece(at, length))
		} else if err = b.Await(step, t.rank, 1); err == nil {
			err = dst.Unpack(b.Part(step, t.rank), at)
		}
		if err != nil {
			return err
		}
		b.Finish()
	}
	return nil
}

// boardAlltoall has each rank post a piece for each of its partners, and then take theirs. The
// pieces that it takes replace those that it posted, so it works in place. Where the board has no
// room for a piece for every pair of ranks, a step serves only some of the turns.
// Cost: one step for each piece, or several if the ranks are many.
func boardAlltoall(t *Team, dst, src Blocks) error { return t.swapAll(&dst, &src, src.block) }

// swapAll trades blocks of which none that travels is longer than n.
func (t *Team) swapAll(dst, src *Blocks, n int) error {
	b, others := t.board, t.size-1
	room := b.Room(t.size)
	length, turns := min(n, room, swapBytes), t.size
	if length*others > room {
		turns = room / length
	}
	for at := 0; at == 0 || at < n; at += max(length, 1) {
		for first := 0; first < t.size; first += turns {
			if err := t.swapOnBoard(dst, src, at, min(length, n-at), first, min(first+turns, t.size)); err != nil {
				return err
			}
		}
	}
	return Copy(dst.At(t.rank).Piece(n, math.MaxInt), src.At(t.rank).Piece(n, math.MaxInt))
}

// swapOnBoard trades one piece of a block with the partner of each turn from first to before end.
func (t *Team) swapOnBoard(dst, src *Blocks, at, length, first, end int) error {
	// A part has a slot for each turn, but for the one in which its owner meets itself.
	slot := func(part []byte, owner, turn int) []byte {
		if alone := t.wrap(2 * owner); first <= alone && alone < turn {
			turn--
		}
		return part[(turn-first)*length:][:length]
	}
	b := t.board
	step, err := b.Begin(min(end-first, t.size-1)*length, t.size)
	if err != nil {
		return err
	}
	own := b.Part(step, t.rank)
	for turn := first; turn < end; turn++ {
		if partner := t.partner(turn); partner != t.rank {
			if err := src.At(partner).Pack(slot(own, t.rank, turn), at); err != nil {
				return err
			}
		}
	}
	b.Post(step, 1)
	if first == 0 {
		if err := Copy(dst.At(t.rank).Piece(at, length), src.At(t.rank).Piece(at, length)); err != nil {
			return err
		}
	}
	if err := b.AwaitAll(step, 1); err != nil {
		return err
	}
	for turn := first; turn < end; turn++ {
		if partner := t.partner(turn); partner != t.rank {
			if err := dst.At(partner).Unpack(slot(b.Part(step, partner), partner, turn), at); err != nil {
				return err
			}
		}
	}
	b.Finish()
	return nil
}
