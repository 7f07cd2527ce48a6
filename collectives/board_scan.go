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

// chainScan and chainExscan pass each piece up the ranks, and each adds its own data on the way.
// Cost: one step for each piece, and p-1 waits from the first rank to the last.
func chainScan(t *Team, dst, src []byte, op *reduce.Op, _ int) error {
	return t.chainPrefix(dst, src, op, func(passed, before, result, own []byte) {
		if t.rank == 0 {
			place(result, own)
		} else {
			op.Apply(result, before, own)
		}
		memcopy.Copy(passed, result)
	})
}

func chainExscan(t *Team, dst, src []byte, op *reduce.Op, _ int) error {
	loan := borrow(min(len(src), turnBytes))
	defer loan.release()
	return t.chainPrefix(dst, src, op, func(passed, before, result, own []byte) {
		if t.rank > 0 && len(passed) > 0 {
			op.Apply(loan.bytes[:len(own)], before, own)
			own = loan.bytes[:len(own)]
		}
		memcopy.Copy(result, before)
		memcopy.Copy(passed, own)
	})
}

// chainPrefix has link work on each piece. What the ranks before have passed on and what this one
// passes on may be the same memory. The first rank has nothing before, and the last passes nothing.
func (t *Team) chainPrefix(dst, src []byte, op *reduce.Op, link func(passed, before, result, own []byte)) error {
	b, length := t.board, t.elementPiece(len(src), streamBytes, 1, op)
	for at := 0; at == 0 || at < len(src); at += length {
		own := piece(src, at, length)
		step, err := b.Begin(len(own), 1)
		if err != nil {
			return err
		}
		var before []byte
		if t.rank > 0 {
			if err := b.Await(step, t.rank-1, 1); err != nil {
				return err
			}
			before = b.Part(step, t.rank-1)
		}
		if t.rank == t.size-1 {
			link(nil, before, piece(dst, at, length), own)
		} else {
			link(b.Part(step, t.rank), before, piece(dst, at, length), own)
			b.Post(step, 1)
		}
		b.Finish()
	}
	return nil
}
