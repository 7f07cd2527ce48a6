package calls

import (
	"math"
	"slices"
)

// Family translates the ints of one kind, such as ranks, whose special values differ between ABIs.
// Other values pass unchanged.
type Family struct {
	standard, native []int
	highest          int // of both lists
}

// Plain is the family without special values.
var Plain = Family{highest: math.MinInt}

// The other families.
var (
	Ranks, Tags, Threads, Orders, Distributions, Combiners        Family
	Typeclasses, Comparisons, Topologies, Splits, Keyvals, Errors Family
)

var families = map[string]*Family{
	"Rank": &Ranks, "Tag": &Tags, "Thread": &Threads, "Order": &Orders, "Distribution": &Distributions,
	"Combiner": &Combiners, "Typeclass": &Typeclasses, "Comparison": &Comparisons, "Topology": &Topologies,
	"Split": &Splits, "Keyval": &Keyvals, "Error": &Errors,
}

// meaningless stands for a value that is special in one ABI and nothing in the other.
const meaningless = math.MinInt32

func (f *Family) add(standard, native int) {
	f.standard, f.native = append(f.standard, standard), append(f.native, native)
	f.highest = max(slices.Max(f.standard), slices.Max(f.native))
}

// Standard translates a value that came from C.
func (f *Family) Standard(value int) int {
	if value > f.highest {
		return value
	}
	return translate(value, f.native, f.standard)
}

// Native translates a value that goes to C.
func (f *Family) Native(value int) int {
	if value > f.highest {
		return value
	}
	return translate(value, f.standard, f.native)
}

func translate(value int, from, to []int) int {
	if i := slices.Index(from, value); i >= 0 {
		return to[i]
	}
	if slices.Contains(to, value) {
		return meaningless
	}
	return value
}
