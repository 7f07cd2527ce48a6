package collectives

const (
	// pairwiseWindow is how many partners a rank has at once. It hides the slow ones, and yet
	// bounds the messages that are under way.
	pairwiseWindow = 32

	// pairwisePiece is the longest message, and so the scratch memory of a call in place.
	pairwisePiece = 8 << 20
)

// pairwiseAlltoall has each rank swap blocks with one partner after another.
// Cost: ceil(p/32) rounds, or p-1 in place, and n (p-1) bytes.
func pairwiseAlltoall(t *Team, dst, src Blocks) error {
	for turn := range t.size {
		if turn > 0 && turn%pairwiseWindow == 0 {
			if err := t.group.Wait(); err != nil {
				return err
			}
		}
		if partner := t.partner(turn); partner != t.rank {
			if err := t.swap(partner, dst.At(partner), src.At(partner)); err != nil {
				return err
			}
		}
	}
	return t.copyMeanwhile(dst.At(t.rank), src.At(t.rank))
}

// swap starts to trade blocks with a partner. A block's last piece is never a full one, even if
// that makes it empty, so that partners who disagree on a length always notice.
func (t *Team) swap(partner int, dst, src Buffer) error {
	inPlace := dst.Same(src)
	for at := 0; at <= max(dst.size, src.size); at += pairwisePiece {
		outgoing, incoming := src.Piece(at, pairwisePiece), dst.Piece(at, pairwisePiece)
		if inPlace {
			if err := t.replace(partner, incoming, outgoing); err != nil {
				return err
			}
			continue
		}
		if at <= src.size {
			t.group.Send(partner, outgoing)
		}
		if at <= dst.size {
			t.group.Receive(partner, incoming)
		}
	}
	return nil
}

// replace trades with a partner through a copy of what goes out.
func (t *Team) replace(partner int, incoming, outgoing Buffer) error {
	if err := t.group.Wait(); err != nil {
		return err
	}
	loan := borrow(outgoing.size)
	defer loan.release()
	if err := outgoing.Pack(loan.bytes, 0); err != nil {
		return err
	}
	return t.exchange(partner, Bytes(loan.bytes), partner, incoming)
}
