package control

import (
	"encoding/binary"
	"iter"
)

// Trace is a rank's call with the next part of its timeline. It is answered once that has been written.
type Trace struct {
	Names   []string         // what the spans refer to
	Records []byte           // spans of fixed size, since reflection would cost more than the calls that they describe
	Bytes   map[string]int64 // moved by each transport since the last Trace
}

// Span is one call that a rank made.
type Span struct {
	Kind       SpanKind
	Name       int    // an index into Names
	Start, End int64  // nanoseconds since 1970, by the clock of the rank's host
	Context    uint64 // tells communicators apart
	Peer       int    // a process id, or -1; for a collective, the number of ranks
	Tag        int    // for a collective, how many came before it on the communicator
	Bytes      int64
}

// SpanKind says how a span bears on those of other ranks.
type SpanKind uint8

// The kinds of span.
const (
	SpanOther SpanKind = iota
	SpanSend
	SpanReceive
	SpanCollective
	SpanPrelude // a wait for a message that the next span may receive
)

const (
	spanWords = 6
	spanSize  = 8 * spanWords
)

// Add appends a span.
func (t *Trace) Add(s Span) {
	pair := func(high, low int) uint64 { return uint64(high)<<32 | uint64(uint32(low)) }
	for _, word := range [spanWords]uint64{
		pair(int(s.Kind), s.Name), uint64(s.Start), uint64(s.End), s.Context, pair(s.Peer, s.Tag), uint64(s.Bytes),
	} {
		t.Records = binary.LittleEndian.AppendUint64(t.Records, word)
	}
}

// Spans yields what was added.
func (t *Trace) Spans() iter.Seq[Span] {
	return func(yield func(Span) bool) {
		for rest := t.Records; len(rest) >= spanSize; rest = rest[spanSize:] {
			word := func(i int) int64 { return int64(binary.LittleEndian.Uint64(rest[8*i:])) }
			if !yield(Span{
				Kind: SpanKind(word(0) >> 32), Name: int(int32(word(0))), Start: word(1), End: word(2),
				Context: uint64(word(3)), Peer: int(word(4) >> 32), Tag: int(int32(word(4))), Bytes: word(5),
			}) {
				return
			}
		}
	}
}
