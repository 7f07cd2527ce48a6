package collectives

import (
	"github.com/gorun-mpi/gorun/collectives/reduce"
	"github.com/gorun-mpi/gorun/internal/memcopy"
)

// flatReduce has every rank post its data, and every rank that wants the result combine them all.
// It keeps rank order, and rounds an exact sum once.
// Cost: one step for each piece, one trip of a cache line, and n p bytes read.
func flatReduce(t *Team, dst, src []byte, op *reduce.Op, root int) error {
	b, length := t.board, t.elementPiece(len(src), swapBytes, t.size, op)
	operands := t.operands.of(t)
	for at := 0; at == 0 || at < len(src); at += length {
		own := piece(src, at, length)
		step, err := b.Begin(len(own), t.size)
		if err != nil {
			return err
		}
		if t.rank != root {
			memcopy.Copy(b.Part(step, t.rank), own)
			b.Post(step, 1)
		}
		if t.wants(root) {
			if err := b.AwaitAll(step, 1); err != nil {
				return err
			}
			for rank := range operands {
				operands[rank] = b.Part(step, rank)
			}
			operands[t.rank] = own
			op.Fold(dst[at:at+len(own)], operands)
			operands[t.rank] = nil
		}
		b.Finish()
	}
	return nil
}

// flatBarrier has every rank post, and hear from every other.
// Cost: one step, and one trip of a cache line.
func flatBarrier(t *Team) error {
	b := t.board
	step, err := b.Begin(0, 1)
	if err != nil {
		return err
	}
	b.Post(step, 1)
	if err := b.AwaitAll(step, 1); err != nil {
		return err
	}
	b.Finish()
	return nil
}

// elementPiece is pieceBytes in whole elements, for a reduction of so many bytes.
func (t *Team) elementPiece(bytes, most, parts int, op *reduce.Op) int {
	if bytes <= widest { // spares short calls the divisions
		return widest
	}
	return elements(t.pieceBytes(most, parts), op)
}
