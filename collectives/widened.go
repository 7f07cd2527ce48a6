package collectives

import "github.com/gorun-mpi/gorun/collectives/reduce"

// An exact sum cannot pass partial results on as floats. The algorithms here widen the data into
// accumulators, run the same collective on those, and round at the end.

// wideBytes bounds the accumulators that exist at once.
const wideBytes = 1 << 20

// widened returns the algorithm for the collective whose rows are picked from the table.
func widened(rows func(*table) []row[reducer]) reducer {
	return func(t *Team, dst, src []byte, op *reduce.Op, root int) error {
		exact := op.Exact()
		merge := exact.Merge()
		length := min(len(src), wideBytes/merge.Size()*op.Size())
		loan := borrow(length / op.Size() * merge.Size())
		defer loan.release()
		for at := 0; at == 0 || at < len(src); at += max(length, 1) {
			in, out := piece(src, at, length), piece(dst, at, length)
			wide := loan.bytes[:len(in)/op.Size()*merge.Size()]
			exact.Widen(wide, in)
			if err := t.reduceBytes(rows(t.table), wide[:len(out)/op.Size()*merge.Size()], wide, merge, root); err != nil {
				return err
			}
			exact.Round(out, wide)
		}
		return nil
	}
}

func widenedReduceScatter(t *Team, dst []byte, src [][]byte, op *reduce.Op) error {
	exact, end := op.Exact(), longest(src)
	merge := exact.Merge()
	count := max(min(end/op.Size(), wideBytes/merge.Size()/t.size), 1)
	loan := borrow(t.size * count * merge.Size())
	defer loan.release()
	wide := make([][]byte, t.size)
	for at, length := 0, count*op.Size(); at == 0 || at < end; at += length {
		for rank := range wide {
			in := piece(src[rank], at, length)
			wide[rank] = loan.bytes[rank*count*merge.Size():][:len(in)/op.Size()*merge.Size()]
			exact.Widen(wide[rank], in)
		}
		if err := t.reduceSlab(wide[t.rank], wide, merge); err != nil {
			return err
		}
		exact.Round(piece(dst, at, length), wide[t.rank])
	}
	return nil
}
