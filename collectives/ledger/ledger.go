package ledger

import (
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/gorun-mpi/gorun/collectives/reduce"
)

// memory is how many calls a ledger keeps. It is more than a rank can be ahead on a board.
const memory = 64

// Ledger is one rank's record of its calls on one communicator. They are numbered from 1.
type Ledger struct {
	Rank   int
	Calls  uint64
	Digest uint64  // of all those calls
	Recent []Entry // call n is at (n-1) % memory
	Closed bool    // the rank will make no more calls
}

// Entry is a call, and the digest of the calls up to it.
type Entry struct {
	Call   Call
	Digest uint64
}

// head is all of a call but its extent, in a word that is never zero.
func (c Call) head() uint64 { return uint64(c.Root)<<32 | uint64(c.Op)<<16 | uint64(c.Kind)<<8 | 1 }

// Enter records the next call.
func (l *Ledger) Enter(call Call) {
	l.Digest = Mix(Mix(l.Digest, uint64(call.Bytes)+call.Shape), call.head())
	if len(l.Recent) < memory {
		l.Recent = append(l.Recent, Entry{})
	}
	entry := &l.Recent[l.Calls%memory]
	entry.Call, entry.Digest = call, l.Digest
	l.Calls++
}

// Follow takes over the calls of another ledger.
func (l *Ledger) Follow(other *Ledger) {
	l.Calls, l.Digest, l.Recent = other.Calls, other.Digest, append(l.Recent[:0], other.Recent...)
}

// Entry returns the entry of a call, if the ledger has it.
func (l *Ledger) Entry(number uint64) (entry Entry, ok bool) {
	index := (number - 1) % memory
	if number == 0 || number > l.Calls || l.Calls-number >= memory || index >= uint64(len(l.Recent)) {
		return Entry{}, false
	}
	return l.Recent[index], true
}

// A ledger travels as words: so many for its own fields, and then as many for each entry.
const recordBytes = 4 * 8

// MarshalBinary never fails.
func (l Ledger) MarshalBinary() ([]byte, error) {
	data := make([]byte, 0, (1+len(l.Recent))*recordBytes)
	record := func(words ...uint64) {
		for _, word := range words {
			data = binary.LittleEndian.AppendUint64(data, word)
		}
	}
	var closed uint64
	if l.Closed {
		closed = 1
	}
	record(uint64(l.Rank), l.Calls, l.Digest, closed)
	for _, e := range l.Recent {
		record(e.Call.head(), uint64(e.Call.Bytes), e.Call.Shape, e.Digest)
	}
	return data, nil
}

// UnmarshalBinary is the reverse of MarshalBinary.
func (l *Ledger) UnmarshalBinary(data []byte) error {
	if len(data) == 0 || len(data)%recordBytes != 0 {
		return errors.New("a ledger is cut short")
	}
	word := func(i int) uint64 { return binary.LittleEndian.Uint64(data[8*i:]) }
	*l = Ledger{Rank: int(word(0)), Calls: word(1), Digest: word(2), Closed: word(3) != 0}
	for data = data[recordBytes:]; len(data) > 0; data = data[recordBytes:] {
		call := Call{Kind(word(0) >> 8), reduce.ID(word(0) >> 16), int32(word(0) >> 32), Extent{int(word(1)), word(2)}}
		l.Recent = append(l.Recent, Entry{call, word(3)})
	}
	return nil
}

// A Dispute is how two ranks' calls differ.
type Dispute struct {
	Text string
	Left bool // one rank has closed the communicator, and the other calls on
}

// Compare returns the first difference that two ledgers show, or nil.
func Compare(a, b *Ledger) *Dispute {
	if a.Calls > b.Calls {
		a, b = b, a
	}
	var x, y Entry
	for number := max(b.Calls, memory) - memory + 1; number <= a.Calls; number++ {
		x, _ = a.Entry(number)
		y, _ = b.Entry(number)
		if x.Call != y.Call {
			return Differ(number, a.Rank, x.Call, b.Rank, y.Call)
		}
	}
	if x.Digest != y.Digest {
		return &Dispute{Text: fmt.Sprintf("rank %d and rank %d made different calls among the first %d, too long ago to show",
			min(a.Rank, b.Rank), max(a.Rank, b.Rank), max(b.Calls, memory)-memory)}
	}
	if !a.Closed || a.Calls == b.Calls {
		return nil
	}
	number := max(a.Calls+1, max(b.Calls, memory)-memory+1)
	y, _ = b.Entry(number)
	return &Dispute{Left: true, Text: fmt.Sprintf("in call %d on the communicator, rank %d has %v, but rank %d finished without making that call",
		number, b.Rank, y.Call, a.Rank)}
}

// Differ describes two ranks' calls that have the same number and are not the same.
func Differ(number uint64, rankA int, a Call, rankB int, b Call) *Dispute {
	if rankA > rankB {
		rankA, a, rankB, b = rankB, b, rankA, a
	}
	text := fmt.Sprintf("in call %d on the communicator, rank %d has %v and rank %d has %v", number, rankA, a, rankB, b)
	switch {
	case a.String() != b.String():
	case a.Kind == Allgatherv:
		text += ", with blocks of other lengths"
	case a.Kind == ReduceScatterv:
		text += ", with other blocks or another operation"
	default:
		text += ", with another element size or another answer to whether it commutes"
	}
	return &Dispute{Text: text}
}
