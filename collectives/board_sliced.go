package collectives

import (
	"github.com/gorun-mpi/gorun/collectives/board"
	"github.com/gorun-mpi/gorun/collectives/reduce"
	"github.com/gorun-mpi/gorun/internal/memcopy"
)

// In the algorithms here every rank posts its data, cut into p slices, and then combines one slice
// of everyone's. They keep rank order and round an exact sum once. They copy more than the relay
// does, and wait less often.

// slicedReduce leaves each combined slice on the board, for the root or for everyone to copy.
// Cost: one step for each piece, of two phases.
func slicedReduce(t *Team, dst, src []byte, op *reduce.Op, root int) error {
	b, length := t.board, t.elementPiece(len(src), swapBytes, t.size, op)
	for at := 0; at == 0 || at < len(src); at += length {
		own := piece(src, at, length)
		step, err := b.Begin(len(own), t.size)
		if err != nil {
			return err
		}
		slice := t.share(len(own), op)
		if lines := (slice + 63) &^ 63; lines%op.Size() == 0 {
			slice = lines
		}
		part, start := b.Part(step, t.rank), min(t.rank*slice, len(own))
		result := piece(part, start, slice)
		memcopy.Copy(part[:start], own)
		memcopy.Copy(part[start+len(result):], own[start+len(result):])
		b.Post(step, 1)
		if err := t.foldSlice(step, result, own[start:], start, op); err != nil {
			return err
		}
		b.Post(step, 2)
		for distance := 0; t.wants(root) && distance < t.size; distance++ {
			owner := t.behind(distance)
			if err := b.Await(step, owner, 2); err != nil {
				return err
			}
			memcopy.Copy(piece(dst[at:], owner*slice, slice), piece(b.Part(step, owner), owner*slice, slice))
		}
		b.Finish()
	}
	return nil
}

// leastCut is the shortest piece worth cutting from a block.
const leastCut = 4 << 10

// slicedReduceScatter makes the slices of a piece of each block. Where the board has no room for
// all of those, a step serves only some of the blocks.
// Cost: one step for each piece.
func slicedReduceScatter(t *Team, dst []byte, src [][]byte, op *reduce.Op) error {
	b, end := t.board, longest(src)
	room := b.Room(t.size)
	length := min(end, elements(max(t.pieceBytes(swapBytes, t.size*t.size), min(leastCut, room)), op))
	if end*t.size <= room {
		length = end
	}
	owners := min(t.size, room/max(length, 1)) // how many blocks a step serves
	for at := 0; at == 0 || at < end; at += max(length, 1) {
		for first := 0; first < t.size; first += owners {
			step, err := b.Begin(owners*length, t.size)
			if err != nil {
				return err
			}
			part := b.Part(step, t.rank)
			for owner := first; owner < min(first+owners, t.size); owner++ {
				if owner != t.rank {
					memcopy.Copy(part[(owner-first)*length:], piece(src[owner], at, length))
				}
			}
			b.Post(step, 1)
			if first <= t.rank && t.rank < first+owners {
				own := piece(src[t.rank], at, length)
				if err := t.foldSlice(step, piece(dst, at, length), own, (t.rank-first)*length, op); err != nil {
					return err
				}
			}
			b.Finish()
		}
	}
	return nil
}

// foldSlice combines what the others have posted from start on, and this rank's own, into result.
func (t *Team) foldSlice(step *board.Step, result, own []byte, start int, op *reduce.Op) error {
	operands := t.operands.of(t)
	if err := t.board.AwaitAll(step, 1); err != nil {
		return err
	}
	for rank := range operands {
		operands[rank] = t.board.Part(step, rank)[start:]
	}
	operands[t.rank] = own
	op.Fold(result, operands)
	operands[t.rank] = nil
	return nil
}
