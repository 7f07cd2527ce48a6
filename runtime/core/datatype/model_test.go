package datatype

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"
	"unsafe"

	"pgregory.net/rapid"
)

// model is a type map written out in full, as the standard defines it.
type model struct {
	entries      []entry
	lower, upper int
	resized      bool
}

type entry struct{ at, size int }

func (m model) extent() int { return m.upper - m.lower }

// placed is one copy of a model.
type placed struct {
	at int
	model
}

func merge(copies []placed) (m model) {
	var lowers, uppers []int
	m.resized = slices.ContainsFunc(copies, func(c placed) bool { return c.resized })
	alignment := 1
	for _, c := range copies {
		for _, e := range c.entries {
			m.entries = append(m.entries, entry{c.at + e.at, e.size})
			alignment = max(alignment, e.size)
		}
		if c.resized || !m.resized && len(c.entries) > 0 {
			lowers, uppers = append(lowers, c.at+c.lower), append(uppers, c.at+c.upper)
		}
	}
	if len(lowers) > 0 {
		m.lower, m.upper = slices.Min(lowers), slices.Max(uppers)
	}
	for !m.resized && m.extent()%alignment != 0 {
		m.upper++
	}
	return m
}

func (m model) block(at, length int) (copies []placed) {
	for i := range length {
		copies = append(copies, placed{at + i*m.extent(), m})
	}
	return copies
}

// box keeps the elements of an array for which keep holds in every dimension.
func (m model) box(sizes []int, order Order, keep func(dimension, index int) bool) model {
	total := 1
	for _, size := range sizes {
		total *= size
	}
	var copies []placed
	for position := range total {
		kept, rest := true, position
		for i := range sizes {
			d := i
			if order == RowMajor {
				d = len(sizes) - 1 - i
			}
			kept, rest = kept && keep(d, rest%sizes[d]), rest/sizes[d]
		}
		if kept {
			copies = append(copies, placed{position * m.extent(), m})
		}
	}
	return model{merge(copies).entries, 0, total * m.extent(), true}
}

func must(t *Type, err error) *Type {
	if err != nil {
		panic(err)
	}
	return t
}

func draw(t *rapid.T, depth int) (*Type, model) {
	number := func(low, high int) int { return rapid.IntRange(low, high).Draw(t, "number") }
	numbers := func(n, low, high int) []int { return rapid.SliceOfN(rapid.IntRange(low, high), n, n).Draw(t, "list") }
	if depth == 0 {
		basic := Named(rapid.SampledFrom([]string{"MPI_CHAR", "MPI_SHORT", "MPI_INT", "MPI_DOUBLE", "MPI_LONG_DOUBLE"}).Draw(t, "basic"))
		return basic, model{entries: []entry{{0, basic.Size()}}, upper: basic.Size()}
	}
	old, m := draw(t, depth-1)
	count, length, stride := number(0, []int{0, 20, 5, 3}[depth]), number(0, 3), number(-5, 9)
	lengths, places := numbers(count, 0, 3), numbers(count, -30, 60)
	order := rapid.SampledFrom([]Order{RowMajor, ColumnMajor}).Draw(t, "order")
	blocks := func(block func(i int) []placed) model {
		var copies []placed
		for i := range count {
			copies = append(copies, block(i)...)
		}
		return merge(copies)
	}
	switch Combiner(number(int(CombinerNamed), int(CombinerDarray))) {
	case CombinerDup:
		return Dup(old), m
	case CombinerContiguous:
		return must(Contiguous(count, old)), merge(m.block(0, count))
	case CombinerVector:
		return must(Vector(count, length, stride, old)), blocks(func(i int) []placed { return m.block(i*stride*m.extent(), length) })
	case CombinerHvector:
		return must(Hvector(count, length, stride, old)), blocks(func(i int) []placed { return m.block(i*stride, length) })
	case CombinerIndexed:
		return must(Indexed(lengths, places, old)), blocks(func(i int) []placed { return m.block(places[i]*m.extent(), lengths[i]) })
	case CombinerHindexed:
		return must(Hindexed(lengths, places, old)), blocks(func(i int) []placed { return m.block(places[i], lengths[i]) })
	case CombinerIndexedBlock:
		return must(IndexedBlock(length, places, old)), blocks(func(i int) []placed { return m.block(places[i]*m.extent(), length) })
	case CombinerHindexedBlock:
		return must(HindexedBlock(length, places, old)), blocks(func(i int) []placed { return m.block(places[i], length) })
	case CombinerStruct:
		types := make([]*Type, count)
		all := blocks(func(i int) []placed {
			types[i], m = draw(t, number(0, depth-1))
			return m.block(places[i], lengths[i])
		})
		return must(Struct(lengths, places, types)), all
	case CombinerSubarray:
		n := number(1, 3)
		starts, lengths, sizes := numbers(n, 0, 1), numbers(n, 1, 2), numbers(n, 3, 4)
		return must(Subarray(sizes, lengths, starts, order, old)),
			m.box(sizes, order, func(d, i int) bool { return i >= starts[d] && i < starts[d]+lengths[d] })
	case CombinerDarray:
		sizes, grid, cycle := numbers(2, 1, 7), numbers(2, 1, 3), number(1, 3)
		rank := number(0, grid[0]*grid[1]-1)
		widths, position := []int{(sizes[0] + grid[0] - 1) / grid[0], cycle}, []int{rank / grid[1], rank % grid[1]}
		return must(Darray(grid[0]*grid[1], rank, sizes, []int{Block, Cyclic}, []int{DefaultBlock, cycle}, grid, order, old)),
			m.box(sizes, order, func(d, i int) bool { return i/widths[d]%grid[d] == position[d] })
	}
	lower, extent := number(-9, 9), number(-20, 50)
	return must(Resized(old, lower, extent)), model{m.entries, lower, lower + extent, true}
}

func agreesWithModel(t *rapid.T) {
	depth := rapid.IntRange(1, 3).Draw(t, "depth")
	typ, m := draw(t, depth)
	typ.Commit()
	if typ.LowerBound() != m.lower || typ.Extent() != m.extent() {
		t.Fatalf("bounds are %d+%d, want %d+%d", typ.LowerBound(), typ.Extent(), m.lower, m.extent())
	}
	count := rapid.IntRange(0, min(3*tile, 1+2000/(1+len(m.entries)))).Draw(t, "count")
	var places []int // of each packed byte
	for i, e := range merge(m.block(0, count)).entries {
		if n, whole := typ.Elements(len(places)); n != i || !whole || typ.SizeOfElements(i) != len(places) {
			t.Fatalf("%d bytes are %d elements (whole: %v), want %d", len(places), n, whole, i)
		}
		if _, whole := typ.Elements(len(places) + 1); whole != (e.size == 1) {
			t.Fatalf("%d bytes are whole elements: %v", len(places)+1, whole)
		}
		for b := range e.size {
			places = append(places, e.at+b)
		}
	}
	if len(places) != count*typ.Size() {
		t.Fatalf("%d items of %d bytes, want %d bytes", count, typ.Size(), len(places))
	}
	lowest, length := typ.Span(count)
	if len(places) == 0 || length > 1<<20 {
		return
	}
	if lowest != slices.Min(places) || lowest+length != slices.Max(places)+1 {
		t.Fatalf("the span is %d+%d, want %d to %d", lowest, length, slices.Min(places), slices.Max(places))
	}

	memory, restored, wantRestored := make([]byte, length), make([]byte, length), make([]byte, length)
	_, _ = rand.NewChaCha8([32]byte{}).Read(memory)
	packed, wantPacked := make([]byte, len(places)), make([]byte, len(places))
	for i, place := range places {
		wantPacked[i], wantRestored[place-lowest] = memory[place-lowest], memory[place-lowest]
	}
	from, _ := typ.BufferAt(unsafe.Pointer(&memory[0]), -lowest, count)
	to, _ := typ.BufferAt(unsafe.Pointer(&restored[0]), -lowest, count)
	copy(packed, from.Bytes)
	copy(to.Bytes, packed)
	cuts := append(rapid.SliceOfN(rapid.IntRange(0, len(packed)), 0, 4).Draw(t, "cuts"), 0, len(packed))
	slices.Sort(cuts)
	for i := len(cuts) - 1; i > 0 && from.Packer() != nil; i-- {
		chunk := packed[cuts[i-1]:cuts[i]]
		if from.Packer().Pack(chunk, cuts[i-1]) != nil || to.Packer().Unpack(chunk, cuts[i-1]) != nil {
			t.Fatalf("bytes %d to %d were refused", cuts[i-1], cuts[i])
		}
	}
	if !bytes.Equal(packed, wantPacked) || !bytes.Equal(restored, wantRestored) {
		t.Fatalf("packed right: %v; unpacked right: %v", bytes.Equal(packed, wantPacked), bytes.Equal(restored, wantRestored))
	}
}

func TestTypesAgreeWithTheirTypeMaps(t *testing.T) {
	for range 10 {
		rapid.Check(t, agreesWithModel)
	}
}

func FuzzTypes(f *testing.F) { f.Fuzz(rapid.MakeFuzz(agreesWithModel)) }
