package collectives

import (
	"math/bits"

	"github.com/gorun-mpi/gorun/collectives/reduce"
)

// The algorithms here use a binomial tree, in which the positions count from the root. The subtree
// under a position holds the positions that follow it, up to its span. Its children are at
// distances 1, 2, 4, ... ahead, and its parent is its span behind.
type tree struct {
	position int
	span     int // a power of two
	count    int // positions in the subtree: the span, or fewer at the end
}

func (t *Team) tree(root int) tree {
	position := t.behind(root)
	span := position & -position
	if position == 0 {
		span = 1 << bits.Len(uint(t.size-1))
	}
	return tree{position, span, min(span, t.size-position)}
}

// treeBcast passes the data down the tree, to the largest subtree first.
// Cost: ceil(log2 p) rounds from the root to the last rank, and n ceil(log2 p) bytes.
func treeBcast(t *Team, data Buffer, root int) error {
	tree := t.tree(root)
	if tree.position != 0 {
		if err := t.receive(t.behind(tree.span), data); err != nil {
			return err
		}
	}
	for distance := tree.span / 2; distance > 0; distance /= 2 {
		if distance < tree.count {
			t.group.Send(t.ahead(distance), data)
		}
	}
	return t.group.Wait()
}

// treeReduce combines the data up the tree. Only a tree with rank 0 at its top keeps rank order,
// so an operation that does not commute uses that one, and rank 0 passes the result on.
// Cost: ceil(log2 p) rounds, one more to pass the result on, and n bytes.
func treeReduce(t *Team, dst, src []byte, op *reduce.Op, root int) error {
	top := root
	if !op.Commutes() {
		top = 0
	}
	tree, partial := t.tree(top), src
	if tree.count > 1 {
		loan := borrow(2 * len(src))
		defer loan.release()
		incoming, sum := loan.bytes[:len(src)], loan.bytes[len(src):]
		if t.rank == root {
			sum = dst
		}
		for distance := 1; distance < tree.count; distance *= 2 {
			if err := t.receive(t.ahead(distance), Bytes(incoming)); err != nil {
				return err
			}
			op.Apply(sum, partial, incoming)
			partial = sum
		}
	}
	switch {
	case t.rank == top && top == root:
		return nil
	case t.rank == top:
		return t.send(root, Bytes(partial))
	}
	if err := t.send(t.behind(tree.span), Bytes(partial)); err != nil || t.rank != root {
		return err
	}
	return t.receive(top, Bytes(dst))
}

// treeAllreduce goes up the tree and down again, with the fewest messages possible: 2(p-1).
// Cost: 2 ceil(log2 p) rounds, and n ceil(log2 p) bytes.
func treeAllreduce(t *Team, dst, src []byte, op *reduce.Op, _ int) error {
	if err := treeReduce(t, dst, src, op, 0); err != nil {
		return err
	}
	return treeBcast(t, Bytes(dst), 0)
}

// treeBarrier is treeAllreduce of nothing.
// Cost: 2 ceil(log2 p) rounds of empty messages.
func treeBarrier(t *Team) error { return treeAllreduce(t, nil, nil, nothing, everyone) }

// nothing is the operation of barriers.
var nothing = reduce.New(1, true, func(_, _, _ []byte) {})

// treeGather collects each subtree's blocks at its top. It needs even blocks.
// Cost: ceil(log2 p) rounds, and up to n p/2 bytes.
func treeGather(t *Team, dst Blocks, src Buffer, root int) error {
	tree, n := t.tree(root), src.size
	loan := borrow(tree.count * n)
	defer loan.release()
	blocks := Bytes(loan.bytes)
	if err := src.Pack(loan.bytes, 0); err != nil {
		return err
	}
	for distance := 1; distance < tree.count; distance *= 2 {
		t.group.Receive(t.ahead(distance), blocks.Piece(distance*n, distance*n))
	}
	if err := t.group.Wait(); err != nil {
		return err
	}
	if t.rank != root {
		return t.send(t.behind(tree.span), blocks)
	}
	return t.unpackRun(&dst, root, t.size, loan.bytes)
}

// treeAllgather gathers at rank 0 and broadcasts, in 2(p-1) messages. It needs even blocks.
// Cost: 2 ceil(log2 p) rounds, and n p ceil(log2 p) bytes.
func treeAllgather(t *Team, dst Blocks, src Buffer, _ int) error {
	if err := treeGather(t, dst, src, 0); err != nil {
		return err
	}
	return treeBcast(t, dst.whole, 0)
}

// treeScatter hands each subtree's blocks to its top.
// Cost: ceil(log2 p) rounds, and n (p-1) bytes.
func treeScatter(t *Team, dst Buffer, src Blocks, root int) error {
	tree, n := t.tree(root), dst.size
	loan := borrow(tree.count * n)
	defer loan.release()
	blocks := Bytes(loan.bytes)
	var err error
	if t.rank == root {
		err = t.packRun(loan.bytes, &src, root, t.size)
	} else {
		err = t.receive(t.behind(tree.span), blocks)
	}
	if err != nil {
		return err
	}
	for distance := tree.span / 2; distance > 0; distance /= 2 {
		if distance < tree.count {
			t.group.Send(t.ahead(distance), blocks.Piece(distance*n, distance*n))
		}
	}
	if err := t.group.Wait(); err != nil || (t.rank == root && dst.Same(src.At(root))) {
		return err
	}
	return dst.Unpack(loan.bytes, 0)
}

// treesReduceScatter reduces each block in turn. It serves operations that do not commute.
// Cost: up to p (ceil(log2 p) + 1) rounds, and n p bytes.
func treesReduceScatter(t *Team, dst []byte, src [][]byte, op *reduce.Op) error {
	for root, block := range src {
		if err := treeReduce(t, dst, block, op, root); err != nil {
			return err
		}
	}
	return nil
}
