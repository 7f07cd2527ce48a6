package collectives

import (
	"encoding/binary"
	"fmt"

	"github.com/gorun-mpi/gorun/collectives/board"
)

// The algorithms here move blocks whose lengths only their senders and receivers know. A step has
// one size for all ranks, so it carries each block's length, and the block itself if that fits.

const (
	lengthBytes = 8
	unevenPart  = 32 * kib // only the lines that are used cost anything
	unevenSlot  = 4*kib + 64
)

// A LengthError is a block whose sender and receiver disagree on its length.
type LengthError struct{ From, To, Sent, Expected int }

func (e *LengthError) Error() string {
	return fmt.Sprintf("rank %d sends %d bytes and rank %d expects %d", e.From, e.Sent, e.To, e.Expected)
}

func putLength(to []byte, length int) { binary.NativeEndian.PutUint64(to, uint64(length)) }
func lengthAt(from []byte) int        { return int(binary.NativeEndian.Uint64(from)) }

func (t *Team) checkLength(header []byte, from int, into Buffer) error {
	if sent := lengthAt(header); sent != into.size {
		return &LengthError{from, t.rank, sent, into.size}
	}
	return nil
}

// boardGatherv sends the blocks that fit no part as messages.
// Cost: one step, and one round for long blocks.
func boardGatherv(t *Team, dst Blocks, src Buffer, root int) error {
	step, err := t.beginUneven()
	if err != nil {
		return err
	}
	if t.rank != root {
		return t.endUneven(t.postBlock(step, t.rank, root, src), Buffer{}, Buffer{})
	}
	for distance := 1; distance < t.size && err == nil; distance++ {
		from := t.behind(distance)
		err = t.takeBlock(step, from, from, dst.At(from))
	}
	return t.endUneven(err, dst.At(root), src)
}

// boardScatterv is boardGatherv backwards.
func boardScatterv(t *Team, dst Buffer, src Blocks, root int) error {
	step, err := t.beginUneven()
	if err != nil {
		return err
	}
	if t.rank != root {
		return t.endUneven(t.takeBlock(step, t.rank, root, dst), Buffer{}, Buffer{})
	}
	for distance := 1; distance < t.size && err == nil; distance++ {
		to := t.ahead(distance)
		err = t.postBlock(step, to, to, src.At(to))
	}
	return t.endUneven(err, dst, src.At(root))
}

func (t *Team) beginUneven() (*board.Step, error) {
	return t.board.Begin(min(unevenPart, max(t.board.Room(4*t.size), board.Inline+1)), t.size)
}

// endUneven copies the root's own block, and waits for the messages.
func (t *Team) endUneven(err error, dst, src Buffer) error {
	if err != nil {
		return t.group.Abandon(err)
	}
	t.board.Finish()
	return t.copyMeanwhile(dst, src)
}

// roomFor returns where a block travels in a member's cell or part, or nil if it fits neither.
func (t *Team) roomFor(step *board.Step, member, length int) []byte {
	if cell := t.board.Cell(step, member)[lengthBytes:]; length <= len(cell) {
		return cell[:length]
	}
	if part := t.board.Part(step, member); length <= len(part) {
		return part[:length]
	}
	return nil
}

func (t *Team) postBlock(step *board.Step, member, to int, block Buffer) error {
	if room := t.roomFor(step, member, block.size); room == nil {
		t.group.Send(to, block)
	} else if err := block.Pack(room, 0); err != nil {
		return err
	}
	putLength(t.board.Cell(step, member), block.size)
	t.board.PostFor(step, member, 1)
	return nil
}

func (t *Team) takeBlock(step *board.Step, member, from int, block Buffer) error {
	if err := t.board.Await(step, member, 1); err != nil {
		return err
	}
	if err := t.checkLength(t.board.Cell(step, member), from, block); err != nil {
		return err
	}
	if room := t.roomFor(step, member, block.size); room != nil {
		return block.Unpack(room, 0)
	}
	t.group.Receive(from, block)
	return nil
}

// boardAlltoallv has every rank post the lengths of its blocks, and the blocks too if all are short.
// Otherwise the ranks now know enough to choose: the board's steps suit blocks of much the same
// length, and messages suit a few long ones.
// Cost: one step, and for long blocks that of boardAlltoall or pairwiseAlltoall.
func boardAlltoallv(t *Team, dst, src Blocks) error {
	b := t.board
	slot := min(unevenSlot, b.Room(t.size)/t.size) &^ (lengthBytes - 1)
	if slot*t.size <= board.Inline || slot < lengthBytes {
		return pairwiseAlltoall(t, dst, src)
	}
	step, err := b.Begin(slot*t.size, t.size)
	if err != nil {
		return err
	}
	slotOf := func(from, to int) []byte { return b.Part(step, from)[to*slot:][:slot] }
	longest, total := 0, 0
	for distance := 1; distance < t.size; distance++ {
		to := t.ahead(distance)
		block := src.At(to)
		putLength(slotOf(t.rank, to), block.size)
		if longest, total = max(longest, block.size), total+block.size; longest <= slot-lengthBytes {
			if err := block.Pack(slotOf(t.rank, to)[lengthBytes:], 0); err != nil {
				return err
			}
		}
	}
	putLength(b.Cell(step, t.rank), longest)
	putLength(b.Cell(step, t.rank)[lengthBytes:], total)
	if err := t.meet(step, 1); err != nil {
		return err
	}
	for distance := 1; distance < t.size; distance++ {
		from := t.behind(distance)
		if err := t.checkLength(slotOf(from, t.rank), from, dst.At(from)); err != nil {
			return err
		}
		longest, total = max(longest, lengthAt(b.Cell(step, from))), total+lengthAt(b.Cell(step, from)[lengthBytes:])
	}
	if longest > slot-lengthBytes {
		if b.Finish(); total/t.size/(t.size-1) < longest/4 {
			return pairwiseAlltoall(t, dst, src)
		}
		return t.swapAll(&dst, &src, longest)
	}
	for distance := 1; distance < t.size; distance++ {
		from := t.behind(distance)
		if err := dst.At(from).Unpack(slotOf(from, t.rank)[lengthBytes:], 0); err != nil {
			return err
		}
	}
	b.Finish()
	return Copy(dst.At(t.rank), src.At(t.rank))
}
