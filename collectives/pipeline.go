package collectives

import "github.com/gorun-mpi/gorun/collectives/reduce"

// The algorithms here run others on one slice of long data after another. A slice travels without
// a rendezvous, so a sender goes on to the next while its receiver works on one that is in cache.

// sliceBytes just fits four packets on loopback, where a fifth costs as much however short it is.
const sliceBytes = 255 * kib

// pipelinedReduce is treeReduce on slices.
// Cost: its rounds for each slice, which overlap, and n bytes.
func pipelinedReduce(t *Team, dst, src []byte, op *reduce.Op, root int) error {
	return t.bySlices(treeReduce, sliceBytes, dst, src, op, root)
}

// pipelinedAllreduce is halvesAllreduce on p slices at a time. The operation must commute.
// Cost: its rounds for every p slices, and 2n (p-1)/p bytes.
func pipelinedAllreduce(t *Team, dst, src []byte, op *reduce.Op, root int) error {
	return t.bySlices(halvesAllreduce, t.size*sliceBytes, dst, src, op, root)
}

func (t *Team) bySlices(run reducer, bytes int, dst, src []byte, op *reduce.Op, root int) error {
	length := elements(bytes, op)
	if len(src) < length+length/8 { // a short remainder is not worth its own rounds
		return run(t, dst, src, op, root)
	}
	for at := 0; at < len(src); at += length {
		if err := run(t, piece(dst, at, length), piece(src, at, length), op, root); err != nil {
			return err
		}
	}
	return nil
}
