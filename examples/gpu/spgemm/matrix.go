package main

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
)

// The limits on the matrices that are multiplied.
const (
	maxSide      = 1 << 26
	maxEntries   = 1 << 31
	maxGenerated = 1 << 27 // entries
)

// matrix is in compressed sparse rows: row r has the entries from starts[r] up to starts[r+1],
// in ascending order of their columns.
type matrix struct {
	width   int
	starts  []int64
	columns []int32
	values  []float64
}

type entry struct {
	row, column int32
	value       float64
}

// assemble adds up entries that share a place.
func assemble(height, width int, entries []entry) matrix {
	place := func(a, b entry) int { return cmp.Or(cmp.Compare(a.row, b.row), cmp.Compare(a.column, b.column)) }
	slices.SortStableFunc(entries, place)
	m := matrix{width: width, starts: make([]int64, height+1)}
	for i, e := range entries {
		if i > 0 && place(entries[i-1], e) == 0 {
			m.values[len(m.values)-1] += e.value
			continue
		}
		m.columns, m.values = append(m.columns, e.column), append(m.values, e.value)
		m.starts[e.row+1]++
	}
	accumulate(m.starts)
	return m
}

// accumulate turns the rows' lengths, which follow a zero, into their starts.
func accumulate(starts []int64) {
	for i := 1; i < len(starts); i++ {
		starts[i] += starts[i-1]
	}
}

// generate returns a square matrix in which each place is filled with the given probability.
func generate(side int, density float64, seed uint64) matrix {
	random := rand.New(rand.NewPCG(seed, 0))
	var entries []entry
	// The gaps between filled places are geometric, so the empty ones cost nothing.
	gap := func() float64 { return math.Floor(random.ExpFloat64() / -math.Log1p(-density)) }
	for place := gap(); place < float64(side)*float64(side); place += 1 + gap() {
		entries = append(entries, entry{int32(int(place) / side), int32(int(place) % side), random.NormFloat64()})
	}
	return assemble(side, side, entries)
}

func (m matrix) height() int { return len(m.starts) - 1 }

// share returns one of several bands of rows, which have about as many entries each.
func (m matrix) share(part, parts int) matrix {
	from, _ := slices.BinarySearch(m.starts, int64(len(m.values)*part/parts))
	to, _ := slices.BinarySearch(m.starts, int64(len(m.values)*(part+1)/parts))
	if part == parts-1 {
		to = m.height()
	}
	first, last := m.starts[from], m.starts[to]
	band := matrix{m.width, slices.Clone(m.starts[from : to+1]), m.columns[first:last], m.values[first:last]}
	for i := range band.starts {
		band.starts[i] -= first
	}
	return band
}

// equal compares values exactly, but takes any NaN for any other.
func (m matrix) equal(o matrix) bool {
	return m.width == o.width && slices.Equal(m.starts, o.starts) && slices.Equal(m.columns, o.columns) &&
		slices.Compare(m.values, o.values) == 0
}

// multiplyOnCPU is Gustavson's method: each row of the product is summed in a dense array.
// A first pass finds the rows' lengths.
func multiplyOnCPU(a, b matrix) matrix {
	c := matrix{width: b.width, starts: make([]int64, len(a.starts))}
	seenIn, sums := make([]int32, b.width), make([]float64, b.width) // seenIn counts rows from 1
	for row := range int32(a.height()) {
		for _, k := range a.columns[a.starts[row]:a.starts[row+1]] {
			for _, column := range b.columns[b.starts[k]:b.starts[k+1]] {
				if seenIn[column] != row+1 {
					seenIn[column] = row + 1
					c.starts[row+1]++
				}
			}
		}
	}
	accumulate(c.starts)
	clear(seenIn)
	c.columns, c.values = make([]int32, 0, c.starts[a.height()]), make([]float64, 0, c.starts[a.height()])
	for row := range int32(a.height()) {
		for i := a.starts[row]; i < a.starts[row+1]; i++ {
			for j := b.starts[a.columns[i]]; j < b.starts[a.columns[i]+1]; j++ {
				column := b.columns[j]
				if seenIn[column] != row+1 {
					seenIn[column], sums[column] = row+1, 0
					c.columns = append(c.columns, column)
				}
				sums[column] += float64(a.values[i] * b.values[j]) // rounded apart, as in the kernel
			}
		}
		filled := c.columns[c.starts[row]:]
		slices.Sort(filled)
		for _, column := range filled {
			c.values = append(c.values, sums[column])
		}
	}
	return c
}
