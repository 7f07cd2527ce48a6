// Package ledger records the collective calls that a rank makes on a communicator, and finds where
// two ranks' records part. It is not part of the public API.
package ledger

import (
	"fmt"
	"strings"

	"github.com/gorun-mpi/gorun/collectives/reduce"
)

// Kind says which collective a call is.
type Kind uint8

// The kinds of call.
const (
	Barrier Kind = iota
	Bcast
	Reduce
	Allreduce
	Scan
	Exscan
	ReduceScatter
	ReduceScatterv
	Gather
	Gatherv
	Scatter
	Scatterv
	Allgather
	Allgatherv
	Alltoall
	Alltoallv
	Split
	Dup
	Start
	Agree
	Shrink
	kinds
)

// A measure says what a kind's bytes are the length of; it is empty if ranks need not agree on any.
var facts = [kinds]struct{ name, measure string }{
	Barrier:        {"Barrier", ""},
	Bcast:          {"Bcast", "bytes"},
	Reduce:         {"Reduce", "bytes"},
	Allreduce:      {"Allreduce", "bytes"},
	Scan:           {"Scan", "bytes"},
	Exscan:         {"Exscan", "bytes"},
	ReduceScatter:  {"ReduceScatter", "bytes for each rank"},
	ReduceScatterv: {"ReduceScatterv", "bytes in all"},
	Gather:         {"Gather", "bytes from each rank"},
	Gatherv:        {"Gatherv", ""},
	Scatter:        {"Scatter", "bytes for each rank"},
	Scatterv:       {"Scatterv", ""},
	Allgather:      {"Allgather", "bytes from each rank"},
	Allgatherv:     {"Allgatherv", "bytes in all"},
	Alltoall:       {"Alltoall", "bytes for each rank"},
	Alltoallv:      {"Alltoallv", ""},
	Split:          {"Split", ""},
	Dup:            {"Dup", ""},
	Start:          {"Start", ""},
	Agree:          {"Agree", ""},
	Shrink:         {"Shrink", ""},
}

func (k Kind) String() string {
	if k >= kinds {
		return "a collective"
	}
	return facts[k].name
}

// Rooted reports whether calls of the kind have a root.
func (k Kind) Rooted() bool {
	return 1<<k&(1<<Bcast|1<<Reduce|1<<Gather|1<<Gatherv|1<<Scatter|1<<Scatterv) != 0
}

// Call is what all ranks must agree on in one collective call.
// With no more than four fields, the compiler keeps it in registers.
type Call struct {
	Kind Kind
	Op   reduce.ID
	Root int32 // zero if the kind has none
	Extent
}

// Extent is how much data a call has.
type Extent struct {
	Bytes int

	// Shape sums up the rest: the lengths of uneven blocks, and the nature of a user's operation.
	Shape uint64
}

// Of returns a call of the kind.
func (k Kind) Of(bytes int) Call { return Call{Kind: k, Extent: Extent{Bytes: bytes}} }

// Mix adds a value to a sum such as a Shape. Its high bits depend on everything added, in order.
func Mix(sum, value uint64) uint64 { return (sum ^ sum>>29 ^ value) * 0x9e3779b97f4a7c15 }

// String is, for example, "Reduce(32 bytes, Sum of float64, root 0)".
func (c Call) String() string {
	var details []string
	if c.Kind < kinds && facts[c.Kind].measure != "" {
		details = append(details, fmt.Sprint(c.Bytes, " ", facts[c.Kind].measure))
	}
	if c.Op != 0 {
		details = append(details, c.Op.String())
	}
	if c.Kind.Rooted() {
		details = append(details, fmt.Sprint("root ", c.Root))
	}
	if details == nil {
		return c.Kind.String()
	}
	return fmt.Sprintf("%v(%s)", c.Kind, strings.Join(details, ", "))
}

// A Stamp is a call without its Shape, and the low bits of its number, to go in a message's header.
type Stamp struct {
	A uint64
	B uint32
	C uint16
}

const (
	numberBits = 16
	kindBits   = 5
)

// Stamp returns the stamp of a call that has a number.
func (c Call) Stamp(number uint64) Stamp {
	return Stamp{uint64(c.Bytes)<<numberBits | uint64(uint16(number)), uint32(c.Root)<<kindBits | uint32(c.Kind), uint16(c.Op)}
}

// Call returns the call that a stamp was made from.
func (s Stamp) Call() Call {
	return Call{Kind(s.B % (1 << kindBits)), reduce.ID(s.C), int32(s.B >> kindBits), Extent{Bytes: int(s.A >> numberBits)}}
}

// Number returns the number of a stamp's call, given one that is near it.
func (s Stamp) Number(near uint64) uint64 { return near + uint64(int16(uint16(s.A)-uint16(near))) }
