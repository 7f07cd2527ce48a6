package collectives

import "github.com/gorun-mpi/gorun/collectives/reduce"

// The algorithms here suit long data. They cut them into p blocks, and work in two halves: first
// each rank comes by one finished block, and then the blocks are gathered.

// halvesAllreduce is a ReduceScatter and an Allgather. The operation must commute.
// Cost: the rounds of those two, and 2n (p-1)/p bytes, the least possible.
func halvesAllreduce(t *Team, dst, src []byte, op *reduce.Op, _ int) error {
	blocks, length := t.cut(src, op)
	defer clear(blocks)
	own := piece(dst, t.rank*length, length)
	if err := t.reduceSlab(own, blocks, op); err != nil {
		return err
	}
	return circulantAllgather(t, Cut(Bytes(dst), length), Bytes(own), everyone)
}

// halvesReduce is a ReduceScatter and a Gather. The operation must commute.
// Cost: the rounds of the ReduceScatter and one more, and n bytes.
func halvesReduce(t *Team, dst, src []byte, op *reduce.Op, root int) error {
	blocks, length := t.cut(src, op)
	defer clear(blocks)
	own := piece(dst, t.rank*length, length)
	if t.rank != root {
		loan := borrow(len(blocks[t.rank]))
		defer loan.release()
		own = loan.bytes
	}
	if err := t.reduceSlab(own, blocks, op); err != nil {
		return err
	}
	return directGather(t, Cut(Bytes(dst), length), Bytes(own), root)
}

// halvesBcast is a Scatter down the tree, and an Allgather in which the root only sends.
// Blocks are numbered by position in the tree.
// Cost: 2 log2 p - 1 rounds for a power of two, at most 2 ceil(log2 p), and 2n (p-1)/p bytes.
func halvesBcast(t *Team, data Buffer, root int) error {
	tree, length := t.tree(root), (data.size+t.size-1)/t.size
	run := func(first, count int) Buffer { return data.Piece(first*length, count*length) }
	if tree.position != 0 {
		if err := t.receive(t.behind(tree.span), run(tree.position, tree.span)); err != nil {
			return err
		}
	}
	for distance := tree.span / 2; distance > 0; distance /= 2 {
		if distance < tree.count {
			t.group.Send(t.ahead(distance), run(tree.position+distance, distance))
		}
	}
	if err := t.group.Wait(); err != nil {
		return err
	}
	for held := 1; held < t.size; held *= 2 {
		count, source := min(held, t.size-held), t.wrap(tree.position+held)
		// A run that passes the last block goes on at the first, as a message of its own.
		if tree.position != held {
			t.group.Send(t.behind(held), run(tree.position, count))
			if over := tree.position + count - t.size; over > 0 {
				t.group.Send(t.behind(held), run(0, over))
			}
		}
		if tree.position != 0 {
			t.group.Receive(t.ahead(held), run(source, count))
			if over := source + count - t.size; over > 0 {
				t.group.Receive(t.ahead(held), run(0, over))
			}
		}
		if err := t.group.Wait(); err != nil {
			return err
		}
	}
	return nil
}
