package collectives

import (
	"github.com/gorun-mpi/gorun/collectives/board"
	"github.com/gorun-mpi/gorun/collectives/reduce"
	"github.com/gorun-mpi/gorun/internal/memcopy"
)

// The algorithms here run p chains at once, one for each block. A block's partial result stays in
// one part of the board while the ranks take it over in turn, round the ring, and add their own
// data straight from src. So src is read once and almost never copied. The operation must commute.

// relayReduceScatter ends each block's chain in its owner's dst.
// Cost: one step for each piece, of p-1 waits.
func relayReduceScatter(t *Team, dst []byte, src [][]byte, op *reduce.Op) error {
	end := longest(src)
	b, length := t.board, t.elementPiece(end, swapBytes, t.size, op)
	for at := 0; at == 0 || at < end; at += length {
		step, err := b.Begin(min(length, end-at), t.size)
		if err != nil {
			return err
		}
		if err := t.relay(step, src, at, length, op); err != nil {
			return err
		}
		op.Apply(piece(dst, at, length), b.Part(step, t.rank), piece(src[t.rank], at, length))
		b.Finish()
	}
	return nil
}

// relayAllreduce ends each block's chain on the board, for everyone to copy.
// Cost: one step for each p pieces, of 2(p-1) waits.
func relayAllreduce(t *Team, dst, src []byte, op *reduce.Op, _ int) error {
	blocks, end := t.cut(src, op)
	defer clear(blocks)
	b, length := t.board, t.elementPiece(end, swapBytes, t.size, op)
	for at := 0; at == 0 || at < end; at += length {
		step, err := b.Begin(min(length, end-at), t.size)
		if err != nil {
			return err
		}
		if err := t.relay(step, blocks, at, length, op); err != nil {
			return err
		}
		own := piece(blocks[t.rank], at, length)
		result := b.Part(step, t.rank)[:len(own)]
		op.Apply(result, result, own)
		b.Post(step, t.size)
		for distance := range t.size {
			owner := t.behind(distance)
			if err := b.Await(step, owner, t.size); err != nil {
				return err
			}
			memcopy.Copy(piece(piece(dst, owner*end, end), at, length), b.Part(step, owner))
		}
		b.Finish()
	}
	return nil
}

// relay adds a piece of every block but this rank's own, and then waits until that one lacks
// nothing else. Its phases count the blocks that a rank has passed on.
func (t *Team) relay(step *board.Step, src [][]byte, at, length int, op *reduce.Op) error {
	b := t.board
	for hop := 1; hop < t.size; hop++ {
		owner := t.behind(hop)
		own := piece(src[owner], at, length)
		partial := b.Part(step, owner)[:len(own)]
		if hop == 1 {
			memcopy.Copy(partial, own)
		} else {
			op.Apply(partial, partial, own)
		}
		b.Post(step, hop)
		if err := b.Await(step, t.behind(1), hop); err != nil {
			return err
		}
	}
	return nil
}
