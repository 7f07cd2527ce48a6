package collectives

import "github.com/gorun-mpi/gorun/collectives/reduce"

// directGather has every rank send its block straight to the root.
// Cost: one round, and n bytes.
func directGather(t *Team, dst Blocks, src Buffer, root int) error {
	if t.rank != root {
		return t.send(root, src)
	}
	for distance := 1; distance < t.size; distance++ {
		t.group.Receive(t.ahead(distance), dst.At(t.ahead(distance)))
	}
	return t.copyMeanwhile(dst.At(root), src)
}

// directScatter has the root send every rank its block.
// Cost: one round, and n (p-1) bytes.
func directScatter(t *Team, dst Buffer, src Blocks, root int) error {
	if t.rank != root {
		return t.receive(root, dst)
	}
	for distance := 1; distance < t.size; distance++ {
		t.group.Send(t.ahead(distance), src.At(t.ahead(distance)))
	}
	return t.copyMeanwhile(dst, src.At(root))
}

// copyMeanwhile copies a rank's own block and waits for its messages. It overlaps the two only for
// plain bytes, since the messages may be using the same packer.
func (t *Team) copyMeanwhile(dst, src Buffer) error {
	if !dst.packed() && !src.packed() {
		place(dst.bytes(), src.bytes())
		return t.group.Wait()
	}
	if err := t.group.Wait(); err != nil {
		return err
	}
	return Copy(dst, src)
}

// directReduceScatter sends each block straight to the rank that it belongs to.
// The operation must commute.
// Cost: one round, and n (p-1) bytes.
func directReduceScatter(t *Team, dst []byte, src [][]byte, op *reduce.Op) error {
	n := len(dst)
	loan := borrow((t.size - 1) * n)
	defer loan.release()
	for distance := 1; distance < t.size; distance++ {
		t.group.Send(t.ahead(distance), Bytes(src[t.ahead(distance)]))
		t.group.Receive(t.behind(distance), Bytes(piece(loan.bytes, (distance-1)*n, n)))
	}
	if err := t.group.Wait(); err != nil {
		return err
	}
	for at, partial := 0, src[t.rank]; at < len(loan.bytes); at, partial = at+n, dst {
		op.Apply(dst, partial, loan.bytes[at:at+n])
	}
	return nil
}
