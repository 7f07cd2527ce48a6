package collectives

import "github.com/gorun-mpi/gorun/collectives/reduce"

// The algorithms here pass everything through rank 0, the hub. They suit a few ranks that share
// CPUs: there messages cannot overlap, and each round waits for a rank to be scheduled.

const hub = 0

// starBcast has the root send to every rank.
// Cost: one round, and n (p-1) bytes.
func starBcast(t *Team, data Buffer, root int) error {
	if t.rank != root {
		return t.receive(root, data)
	}
	for distance := 1; distance < t.size; distance++ {
		t.group.Send(t.ahead(distance), data)
	}
	return t.group.Wait()
}

// starAllreduce has the hub combine the data in rank order.
// Cost: two rounds, and n (p-1) bytes.
func starAllreduce(t *Team, dst, src []byte, op *reduce.Op, _ int) error {
	if t.rank != hub {
		if err := t.send(hub, Bytes(src)); err != nil {
			return err
		}
		return t.receive(hub, Bytes(dst))
	}
	n := len(src)
	loan := borrow(t.size * n)
	defer loan.release()
	if err := directGather(t, Cut(Bytes(loan.bytes), n), Bytes(src), hub); err != nil {
		return err
	}
	for rank, partial := 1, src; rank < t.size; rank, partial = rank+1, dst {
		op.Apply(dst, partial, piece(loan.bytes, rank*n, n))
	}
	return starBcast(t, Bytes(dst), hub)
}

// starBarrier is starAllreduce of nothing.
// Cost: two rounds of empty messages.
func starBarrier(t *Team) error { return starAllreduce(t, nil, nil, nothing, everyone) }

// starAllgather gathers at the hub and broadcasts. It needs even blocks.
// Cost: two rounds, and n p (p-1) bytes.
func starAllgather(t *Team, dst Blocks, src Buffer, _ int) error {
	if err := directGather(t, dst, src, hub); err != nil {
		return err
	}
	return starBcast(t, dst.whole, hub)
}

// starAlltoall has the hub gather all blocks as the rows of a matrix, and scatter its columns.
// Cost: two rounds, and n p (p-1) bytes.
func starAlltoall(t *Team, dst, src Blocks) error {
	n, row := src.block, t.size*src.block
	var rows, columns []byte
	if t.rank == hub {
		loan := borrow(2 * t.size * row)
		defer loan.release()
		rows, columns = loan.bytes[:t.size*row], loan.bytes[t.size*row:]
	}
	if err := directGather(t, Cut(Bytes(rows), row), src.whole, hub); err != nil {
		return err
	}
	for at := 0; at < len(rows); at += n {
		from, to := at/row, at%row/n
		copy(columns[to*row+from*n:], rows[at:at+n])
	}
	return directScatter(t, dst.whole, Cut(Bytes(columns), row), hub)
}
