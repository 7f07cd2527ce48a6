package collectives

import "github.com/gorun-mpi/gorun/collectives/reduce"

// Reductions are cut here into stretches of a few megabytes, in the same way on every rank. That
// bounds the scratch memory of all algorithms, and lets them work on plain bytes: a packer's data
// are staged a stretch at a time.

// segmentBytes returns the length of a stretch, which leaves each rank a share worth sending.
// Between hosts a share is short enough for TCP to send unasked: a receiver's go-ahead would queue
// behind the data that it is sending itself, and the links would take turns.
func (t *Team) segmentBytes() int {
	if t.traits&networked != 0 {
		return min(t.size*256<<10, 4<<20)
	}
	return min(t.size*512<<10, 4<<20)
}

// elements rounds a length down to whole elements, and up to one.
func elements(bytes int, op *reduce.Op) int { return max(bytes/op.Size(), 1) * op.Size() }

// share returns the length of the p blocks, of whole elements, that cover so many bytes.
func (t *Team) share(bytes int, op *reduce.Op) int {
	return (bytes/op.Size() + t.size - 1) / t.size * op.Size()
}

// bySegments runs a reduction that works element by element. A rank that gets no result has an
// empty dst.
func (t *Team) bySegments(rows []row[reducer], dst, src Buffer, op *reduce.Op, root int) error {
	if t.size == 1 {
		return Copy(dst, src.Piece(0, dst.size))
	}
	if !dst.packed() && !src.packed() && src.size <= t.segmentBytes() {
		return t.reduceBytes(rows, dst.bytes(), src.bytes(), op, root)
	}
	length := elements(t.segmentBytes(), op)
	for at := 0; at == 0 || at < src.size; at += length {
		if err := t.reduceSegment(rows, dst.Piece(at, length), src.Piece(at, length), op, root); err != nil {
			return err
		}
	}
	return nil
}

func (t *Team) reduceSegment(rows []row[reducer], dst, src Buffer, op *reduce.Op, root int) (err error) {
	in, out := src.bytes(), dst.bytes()
	from, srcLends := src.data.(Lender)
	to, dstLends := dst.data.(Lender)
	if srcLends && dstLends && dst.size > 0 {
		if in, err = from.View(src.offset, src.size); err != nil {
			return err
		}
		if out, err = to.Room(dst.offset, dst.size); err != nil {
			return err
		}
	} else if dst.packed() || src.packed() {
		stage := borrow(src.size)
		defer stage.release()
		if dst.packed() {
			out = stage.bytes[:dst.size]
		}
		if src.packed() {
			in = stage.bytes
			if err := src.Pack(in, 0); err != nil {
				return err
			}
		}
	}
	if err := t.reduceBytes(rows, out, in, op, root); err != nil {
		return err
	}
	return Copy(dst, Bytes(out))
}

func (t *Team) reduceBytes(rows []row[reducer], dst, src []byte, op *reduce.Op, root int) error {
	if t.size == 1 {
		place(dst, src)
		return nil
	}
	run, err := choose(t, rows, len(src), traitsOf(op))
	if err != nil {
		return err
	}
	return run(t, dst, src, op, root)
}

// bySlabs runs a ReduceScatter on the same stretch of every block at a time.
func (t *Team) bySlabs(dst Buffer, src Blocks, op *reduce.Op) error {
	longest := src.longest()
	length := min(longest, elements(t.segmentBytes()/t.size, op))
	packed := dst.packed()
	for rank := range t.size {
		packed = packed || src.At(rank).packed()
	}
	var stage []byte
	if packed {
		loan := borrow(t.size * length)
		defer loan.release()
		stage = loan.bytes
	}
	slab := t.blocks.of(t)
	defer clear(slab)
	for at := 0; at == 0 || at < longest; at += max(length, 1) {
		for rank := range slab {
			block := src.At(rank).Piece(at, length)
			slab[rank] = block.bytes()
			if block.packed() {
				slab[rank] = stage[rank*length:][:block.size]
				if err := block.Pack(slab[rank], 0); err != nil {
					return err
				}
			}
		}
		result := dst.Piece(at, length)
		out := result.bytes()
		if result.packed() {
			out = stage[t.rank*length:][:result.size]
		}
		if err := t.reduceSlab(out, slab, op); err != nil {
			return err
		}
		if err := Copy(result, Bytes(out)); err != nil {
			return err
		}
	}
	return nil
}

func (t *Team) reduceSlab(dst []byte, src [][]byte, op *reduce.Op) error {
	run, err := choose(t, t.table.reduceScatter, longest(src), traitsOf(op))
	if err != nil {
		return err
	}
	return run(t, dst, src, op)
}

// cut returns the p blocks of a segment, which the caller clears after use.
func (t *Team) cut(segment []byte, op *reduce.Op) (blocks [][]byte, length int) {
	blocks, length = t.blocks.of(t), t.share(len(segment), op)
	for rank := range blocks {
		blocks[rank] = piece(segment, rank*length, length)
	}
	return blocks, length
}

func longest(blocks [][]byte) int {
	length := 0
	for _, block := range blocks {
		length = max(length, len(block))
	}
	return length
}
