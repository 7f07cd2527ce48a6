package collectives

import (
	"github.com/gorun-mpi/gorun/collectives/reduce"
	"github.com/gorun-mpi/gorun/internal/memcopy"
)

// flatScan and flatExscan have every rank post its data, and combine those of the ranks before it.
// Cost: one step for each piece, one trip of a cache line, and up to n p bytes read.
func flatScan(t *Team, dst, src []byte, op *reduce.Op, _ int) error {
	return t.flatPrefix(dst, src, op, t.rank+1)
}

func flatExscan(t *Team, dst, src []byte, op *reduce.Op, _ int) error {
	return t.flatPrefix(dst, src, op, t.rank)
}

// flatPrefix combines the data of the first so many ranks.
func (t *Team) flatPrefix(dst, src []byte, op *reduce.Op, ranks int) error {
	b, length := t.board, t.elementPiece(len(src), streamBytes, t.size, op)
	operands := t.operands.of(t)[:ranks]
	defer clear(operands)
	for at := 0; at == 0 || at < len(src); at += length {
		own := piece(src, at, length)
		step, err := b.Begin(len(own), t.size)
		if err != nil {
			return err
		}
		if t.rank < t.size-1 {
			memcopy.Copy(b.Part(step, t.rank), own)
			b.Post(step, 1)
		}
		for rank := range operands {
			if operands[rank] = own; rank < t.rank {
				if err := b.Await(step, rank, 1); err != nil {
					return err
				}
				operands[rank] = b.Part(step, rank)
			}
		}
		if ranks > 0 {
			op.Fold(dst[at:at+len(own)], operands)
		}
		b.Finish()
	}
	return nil
}

// chainScan passes each piece up the ranks, and each adds its own data on the way.
// Cost: one step for each piece, and p-1 waits from the first rank to the last.
func chainScan(t *Team, dst, src []byte, op *reduce.Op, _ int) error {
	b, length := t.board, t.elementPiece(len(src), streamBytes, 1, op)
	for at := 0; at == 0 || at < len(src); at += length {
		own, result := piece(src, at, length), piece(dst, at, length)
		step, err := b.Begin(len(own), 1)
		if err != nil {
			return err
		}
		if t.rank == 0 {
			place(result, own)
		} else {
			if err := b.Await(step, t.rank-1, 1); err != nil {
				return err
			}
			op.Apply(result, b.Part(step, t.rank-1), own)
		}
		if t.rank < t.size-1 {
			memcopy.Copy(b.Part(step, t.rank), result)
			b.Post(step, 1)
		}
		b.Finish()
	}
	return nil
}
