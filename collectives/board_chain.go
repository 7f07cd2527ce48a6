package collectives

import (
	"github.com/gorun-mpi/gorun/collectives/reduce"
	"github.com/gorun-mpi/gorun/internal/memcopy"
)

// chainReduce passes each piece from rank to rank, ending at the root. The piece stays where it is
// on the board, and each rank adds its own data straight from src. The operation must commute.
// Cost: one step for each piece, p-1 waits from the first rank to the last, and no copy but one.
func chainReduce(t *Team, dst, src []byte, op *reduce.Op, root int) error {
	b, length := t.board, t.elementPiece(len(src), streamBytes, 1, op)
	previous := t.behind(1)
	for at := 0; at == 0 || at < len(src); at += length {
		own := piece(src, at, length)
		step, err := b.Begin(len(own), 1)
		if err != nil {
			return err
		}
		result := b.Part(step, t.rank)
		if t.rank == root {
			result = dst[at : at+len(own)]
		}
		if previous == root {
			memcopy.Copy(result, own)
		} else {
			if err := b.Await(step, previous, 1); err != nil {
				return err
			}
			op.Apply(result, b.Part(step, previous), own)
		}
		if t.rank != root {
			b.Post(step, 1)
		}
		b.Finish()
	}
	return nil
}
