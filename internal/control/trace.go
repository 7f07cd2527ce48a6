package control

// Trace is a rank's call with the next part of its timeline. It is answered once that has been written.
type Trace struct {
	Names []string // what Spans refer to
	Spans []Span
	Bytes map[string]int64 // sent on each transport since the last Trace
}

// Span is one call that a rank made.
type Span struct {
	_msgpack struct{} `msgpack:",as_array"` //nolint:unused // read by msgpack, to leave out the field names

	Name       int   // an index into Names
	Start, End int64 // nanoseconds since 1970, by the clock of the rank's host
	Kind       SpanKind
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
)
