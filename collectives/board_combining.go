package collectives

import (
	"github.com/gorun-mpi/gorun/collectives/reduce"
	"github.com/gorun-mpi/gorun/internal/memcopy"
)

// radix is how many partial results meet at a node of the combining tree.
const radix = 8

// combiningAllreduce has ranks meet in a tree, where the last to reach a node does the work.
//
// It combines the node's children in rank order, leaves the result in the part of the node's
// first rank, and goes on to the next level. The others only wait for the result at the top. So
// nobody waits for a particular rank to get a CPU again, and the bits do not depend on timing.
// Cost: one step for each piece, ceil(log8 p) levels, and one wait for each rank.
func combiningAllreduce(t *Team, dst, src []byte, op *reduce.Op, _ int) error {
	b, length := t.board, t.elementPiece(len(src), swapBytes, t.size, op)
	for at := 0; at == 0 || at < len(src); at += length {
		own := piece(src, at, length)
		step, err := b.Begin(len(own), t.size)
		if err != nil {
			return err
		}
		memcopy.Copy(b.Part(step, t.rank), own)
		b.Post(step, 1)

		level, climbing := 1, true
		for stride := 1; stride < t.size; stride, level = stride*radix, level+1 {
			first := t.rank &^ (stride*radix - 1)
			end := min(first+stride*radix, t.size)
			// No two nodes have the same second child, so that names the meeting point.
			if climbing = climbing && (first+stride >= end || b.Arrive(first+stride, (end-first-1)/stride+1)); !climbing {
				continue
			}
			operands := t.operands.of(t)[:0]
			for child := first; child < end; child += stride {
				if err := b.Await(step, child, level); err != nil { // waits only if they disagree
					return err
				}
				operands = append(operands, b.Part(step, child))
			}
			op.Fold(operands[0], operands)
			b.PostFor(step, first, level+1)
		}
		if err := b.Await(step, 0, level); err != nil {
			return err
		}
		memcopy.Copy(dst[at:], b.Part(step, 0))
		b.Finish()
	}
	return nil
}

// combiningBarrier is combiningAllreduce of nothing.
func combiningBarrier(t *Team) error { return combiningAllreduce(t, nil, nil, nothing, everyone) }
