package collectives

import (
	"math/bits"

	"github.com/gorun-mpi/gorun/collectives/reduce"
)

// The algorithms here use Träff's circulant pattern, which is optimal in rounds and in bytes for
// any p. It halves p again and again, rounding up, and each of the numbers that this gives is the
// skip of one round: the distance to the ranks that a rank talks to. A run is a number of blocks
// that follow each other round the ring of ranks.

// skip returns p halved a number of times.
func (t *Team) skip(halvings int) int { return (t.size-1)>>halvings + 1 }

// circulantAllgather has each rank hold a run that starts with its own block, and lengthen it in
// each round by the start of the run that the rank skip ahead holds.
// Cost: ceil(log2 p) rounds, and n (p-1) bytes.
func circulantAllgather(t *Team, dst Blocks, src Buffer, _ int) error {
	if err := Copy(dst.At(t.rank), src); err != nil {
		return err
	}
	for halvings := bits.Len(uint(t.size - 1)); halvings > 0; halvings-- {
		skip := t.skip(halvings)
		if err := t.exchangeRuns(&dst, skip, t.skip(halvings-1)-skip); err != nil {
			return err
		}
	}
	return nil
}

// Blocks this short on average are cheaper to copy into one message than to send one by one.
const shortBlock = 8 << 10

func (t *Team) exchangeRuns(blocks *Blocks, skip, count int) error {
	to, from := t.behind(skip), t.ahead(skip)
	sent, received := t.runBytes(blocks, t.rank, count), t.runBytes(blocks, from, count)
	if count > 1 && sent <= count*shortBlock {
		outgoing := borrow(sent)
		defer outgoing.release()
		if err := t.packRun(outgoing.bytes, blocks, t.rank, count); err != nil {
			return err
		}
		t.group.Send(to, Bytes(outgoing.bytes))
	} else {
		for i := range count {
			t.group.Send(to, blocks.At(t.ahead(i)))
		}
	}
	if count > 1 && received <= count*shortBlock {
		incoming := borrow(received)
		defer incoming.release()
		if err := t.receive(from, Bytes(incoming.bytes)); err != nil {
			return err
		}
		return t.unpackRun(blocks, from, count, incoming.bytes)
	}
	for i := range count {
		t.group.Receive(from, blocks.At(t.wrap(from+i)))
	}
	return t.group.Wait()
}

func (t *Team) runBytes(blocks *Blocks, first, count int) int {
	bytes := 0
	for i := range count {
		bytes += blocks.At(t.wrap(first + i)).size
	}
	return bytes
}

func (t *Team) packRun(run []byte, blocks *Blocks, first, count int) error {
	for i := range count {
		block := blocks.At(t.wrap(first + i))
		if err := block.Pack(run, 0); err != nil {
			return err
		}
		run = run[block.size:]
	}
	return nil
}

func (t *Team) unpackRun(blocks *Blocks, first, count int, run []byte) error {
	for i := range count {
		block := blocks.At(t.wrap(first + i))
		if err := block.Unpack(run, 0); err != nil {
			return err
		}
		run = run[block.size:]
	}
	return nil
}

// circulantReduceScatter is circulantAllgather backwards. Each rank holds partial results for a
// run that starts with its own block, and in each round hands the end of that run to the rank
// skip ahead. The operation must commute.
// Cost: ceil(log2 p) rounds, and n (p-1) bytes.
func circulantReduceScatter(t *Team, dst []byte, src [][]byte, op *reduce.Op) error {
	runBytes := func(count int) (bytes int) {
		for i := range count {
			bytes += len(src[t.ahead(i)])
		}
		return bytes
	}
	loan := borrow(runBytes(t.size) + runBytes(t.size/2))
	defer loan.release()
	run := loan.bytes[:0]
	for i := range t.size {
		run = append(run, src[t.ahead(i)]...)
	}
	spare := loan.bytes[len(run):]
	for count := t.size; count > 1; count = (count + 1) / 2 {
		skip := (count + 1) / 2
		kept, incoming := runBytes(skip), spare[:runBytes(count-skip)]
		if err := t.exchange(t.ahead(skip), Bytes(run[kept:]), t.behind(skip), Bytes(incoming)); err != nil {
			return err
		}
		op.Apply(run[:len(incoming)], run, incoming)
		run = run[:kept]
	}
	copy(dst, run)
	return nil
}
