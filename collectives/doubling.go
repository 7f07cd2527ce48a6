package collectives

import (
	"math/bits"

	"github.com/gorun-mpi/gorun/collectives/reduce"
)

// doublingAllreduce has ranks swap partial results with partners ever further away.
//
// That takes a power of two of players. So the first ranks, as many as are in excess, pair off:
// the even one of a pair plays for both. Partners put the lower one's data on the left, which
// keeps rank order and gives both the same bits.
// Cost: floor(log2 p) rounds of n bytes, and two more if p is not a power of two.
func doublingAllreduce(t *Team, dst, src []byte, op *reduce.Op, _ int) error {
	players := 1 << (bits.Len(uint(t.size)) - 1)
	excess := t.size - players
	paired := t.rank < 2*excess
	if paired && t.rank%2 == 1 {
		if err := t.send(t.rank-1, Bytes(src)); err != nil {
			return err
		}
		return t.receive(t.rank-1, Bytes(dst))
	}

	loan := borrow(len(src))
	defer loan.release()
	incoming, partial, player := loan.bytes, src, t.rank-excess
	if paired {
		if err := t.receive(t.rank+1, Bytes(incoming)); err != nil {
			return err
		}
		op.Apply(dst, src, incoming)
		partial, player = dst, t.rank/2
	}
	for distance := 1; distance < players; distance *= 2 {
		partner := player ^ distance
		partner += min(partner, excess)
		if err := t.exchange(partner, Bytes(partial), partner, Bytes(incoming)); err != nil {
			return err
		}
		if partner < t.rank {
			op.Apply(dst, incoming, partial)
		} else {
			op.Apply(dst, partial, incoming)
		}
		partial = dst
	}
	if paired {
		return t.send(t.rank+1, Bytes(dst))
	}
	return nil
}
