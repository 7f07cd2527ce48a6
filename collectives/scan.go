package collectives

import "github.com/gorun-mpi/gorun/collectives/reduce"

// doublingScan doubles, in each round, the stretch of ranks that a partial result covers.
// Cost: ceil(log2 p) rounds of n bytes.
func doublingScan(t *Team, dst, src []byte, op *reduce.Op, _ int) error {
	loan := borrow(len(src))
	defer loan.release()
	incoming, partial := loan.bytes, src
	for distance := 1; distance < t.size; distance *= 2 {
		if err := t.shift(distance, partial, incoming); err != nil {
			return err
		}
		if t.rank >= distance {
			op.Apply(dst, incoming, partial)
			partial = dst
		}
	}
	place(dst, partial)
	return nil
}

// doublingExscan is doublingScan with a second result, which leaves the rank's own data out.
// Cost: ceil(log2 p) rounds of n bytes.
func doublingExscan(t *Team, dst, src []byte, op *reduce.Op, _ int) error {
	loan := borrow(2 * len(src))
	defer loan.release()
	incoming, inclusive, partial := loan.bytes[:len(src)], loan.bytes[len(src):], src
	for distance := 1; distance < t.size; distance *= 2 {
		if err := t.shift(distance, partial, incoming); err != nil {
			return err
		}
		if t.rank < distance {
			continue
		}
		op.Apply(inclusive, incoming, partial)
		partial = inclusive
		if distance == 1 {
			copy(dst, incoming)
		} else {
			op.Apply(dst, incoming, dst)
		}
	}
	return nil
}

// shift sends a distance up the ranks and receives from as far down, where there is such a rank.
func (t *Team) shift(distance int, outgoing, incoming []byte) error {
	if t.rank+distance < t.size {
		t.group.Send(t.rank+distance, Bytes(outgoing))
	}
	if t.rank >= distance {
		t.group.Receive(t.rank-distance, Bytes(incoming))
	}
	return t.group.Wait()
}
