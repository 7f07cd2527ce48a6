package collectives

import (
	"github.com/gorun-mpi/gorun/collectives/board"
	"github.com/gorun-mpi/gorun/collectives/reduce"
)

// The algorithms here serve two ranks that have no more than a word for each other.
// Cost: one trade, which is one trip of a cache line.

func pairBarrier(t *Team) error {
	_, err := t.board.Trade(board.Both)
	return err
}

func pairBcast(t *Team, data Buffer, root int) error { return t.trade(root, data, data) }

func pairAllgather(t *Team, dst Blocks, src Buffer, _ int) error {
	if out, in := dst.whole.bytes(), src.bytes(); len(out) == 2*board.Word && len(in) == board.Word {
		return t.tradeWords(out, word(in), word(in))
	}
	if err := t.trade(board.Both, dst.At(1-t.rank), src); err != nil {
		return err
	}
	return Copy(dst.At(t.rank), src)
}

func pairAlltoall(t *Team, dst, src Blocks) error {
	if out, in := dst.whole.bytes(), src.whole.bytes(); len(out) == 2*board.Word && len(in) == len(out) {
		return t.tradeWords(out, word(in[t.rank*board.Word:]), word(in[(1-t.rank)*board.Word:]))
	}
	if err := t.trade(board.Both, dst.At(1-t.rank), src.At(1-t.rank)); err != nil {
		return err
	}
	return Copy(dst.At(t.rank), src.At(t.rank))
}

func pairReduce(t *Team, dst, src []byte, op *reduce.Op, root int) error {
	speaker := board.Both
	if root != everyone {
		speaker = 1 - root
	}
	copy(t.board.Outgoing(), src)
	heard, err := t.board.Trade(speaker)
	switch {
	case err != nil || t.rank == speaker:
	case t.rank == 0:
		op.Apply(dst, src, heard)
	default:
		op.Apply(dst, heard, src)
	}
	return err
}

type word = [board.Word]byte

// tradeWords spares the commonest blocks four calls to copy them.
func (t *Team) tradeWords(dst []byte, own, outgoing word) error {
	*(*word)(t.board.Outgoing()) = outgoing
	heard, err := t.board.Trade(board.Both)
	if err == nil {
		*(*word)(dst[t.rank*board.Word:]), *(*word)(dst[(1-t.rank)*board.Word:]) = own, word(heard)
	}
	return err
}

func (t *Team) trade(speaker int, incoming, outgoing Buffer) error {
	if speaker != 1-t.rank {
		if err := outgoing.Pack(t.board.Outgoing(), 0); err != nil {
			return err
		}
	}
	heard, err := t.board.Trade(speaker)
	if err != nil || speaker == t.rank {
		return err
	}
	return incoming.Unpack(heard, 0)
}
