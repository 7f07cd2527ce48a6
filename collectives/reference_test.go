package collectives

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/gorun-mpi/gorun/collectives/reduce"
)

// A trial is one call, checked against a serial reference. Ranks differ in how they hold their data.
type trial struct {
	*Team
	n, root int // n counts bytes, or elements in a reduction
	op      *reduce.Op
	uneven  bool
	packed  bool
	inPlace bool
}

func newTrial(team *Team, n, turn int) *trial {
	habit := team.rank*7/3 + turn
	return &trial{Team: team, n: n, root: (turn*5 + n) % team.size, packed: habit%3 == 0, inPlace: habit%2 == 0}
}

// noise is the source of all test data. As floats its words are finite, and of all sizes and signs.
var noise = func() []byte {
	random := rand.New(rand.NewPCG(1, 2))
	var words []byte
	for range 3 << 20 {
		words = binary.NativeEndian.AppendUint64(words, math.Float64bits(math.Ldexp(random.NormFloat64(), random.IntN(100))))
	}
	return words
}()

// data returns what one rank has for another, which nobody may change.
func data(from, to, length int) []byte { return noise[8*(from*1009+to*31):][:length] }

// backwards is a Packer that keeps its stretches in reverse order.
type backwards struct{ memory []byte }

const stretch = 1000

func (b *backwards) Size() int { return len(b.memory) }

func (b *backwards) visit(bytes []byte, offset int, f func(bytes, memory []byte) int) error {
	if offset+len(bytes) > len(b.memory) {
		return fmt.Errorf("bytes %d to %d of a packer of %d", offset, offset+len(bytes), len(b.memory))
	}
	for len(bytes) > 0 {
		end := len(b.memory) - offset/stretch*stretch
		n := f(bytes, b.memory[max(end-stretch, 0):end][offset%stretch:])
		bytes, offset = bytes[n:], offset+n
	}
	return nil
}

func (b *backwards) Pack(dst []byte, offset int) error {
	return b.visit(dst, offset, func(bytes, memory []byte) int { return copy(bytes, memory) })
}

func (b *backwards) Unpack(src []byte, offset int) error {
	return b.visit(src, offset, func(bytes, memory []byte) int { return copy(memory, bytes) })
}

func (t *trial) holding(content []byte) Buffer {
	if !t.packed {
		return Bytes(slices.Clone(content))
	}
	b := Packed(&backwards{make([]byte, len(content))})
	_ = b.Unpack(content, 0)
	return b
}

func (t *trial) blank(length int) Buffer { return t.holding(make([]byte, length)) }

func (t *trial) expect(err error, got Buffer, want []byte) error {
	content := make([]byte, got.Size())
	if err == nil {
		err = got.Pack(content, 0)
	}
	if err == nil && !bytes.Equal(content, want) {
		err = fmt.Errorf("wrong data")
	}
	if err != nil {
		return fmt.Errorf("n %d, root %d, %v, uneven %t, packed %t, in place %t: %w", t.n, t.root, t.op, t.uneven, t.packed, t.inPlace, err)
	}
	return nil
}

// length returns that of the block that one rank has for another.
func (t *trial) length(from, to int) int {
	if t.uneven {
		return t.n * ((from + to + 1) % 4) / 2
	}
	return t.n
}

// joined returns a block for each rank, one after another, and their lengths.
func (t *trial) joined(block func(rank int) []byte) (whole []byte, lengths []int) {
	for rank := range t.size {
		whole, lengths = append(whole, block(rank)...), append(lengths, len(block(rank)))
	}
	return whole, lengths
}

func listOf(whole Buffer, lengths []int) (list []Buffer) {
	at := 0
	for _, length := range lengths {
		list, at = append(list, whole.Piece(at, length)), at+length
	}
	return list
}

func (t *trial) bcast() error {
	want := data(t.root, 0, t.n)
	buffer := t.blank(t.n)
	if t.rank == t.root {
		buffer = t.holding(want)
	}
	return t.expect(t.Bcast(buffer, t.root), buffer, want)
}

func (t *trial) gather() error {
	block := func(rank int) []byte { return data(rank, 0, t.length(rank, 0)) }
	var want []byte
	var dst Buffer
	var list []Buffer
	src := t.holding(block(t.rank))
	if t.wants(t.root) {
		whole, lengths := t.joined(block)
		want, dst = whole, t.blank(len(whole))
		if list = listOf(dst, lengths); t.inPlace {
			src = list[t.rank]
			_ = src.Unpack(block(t.rank), 0)
		}
	}
	switch {
	case t.root == everyone && t.uneven:
		return t.expect(t.Allgatherv(list, src), dst, want)
	case t.root == everyone:
		return t.expect(t.Allgather(dst, src), dst, want)
	case t.uneven:
		return t.expect(t.Gatherv(list, src, t.root), dst, want)
	}
	return t.expect(t.Gather(dst, src, t.root), dst, want)
}

func (t *trial) allgather() error {
	t.root = everyone
	return t.gather()
}

func (t *trial) scatter() error {
	block := func(rank int) []byte { return data(0, rank, t.length(0, rank)) }
	var src Buffer
	var list []Buffer
	dst := t.blank(len(block(t.rank)))
	if t.rank == t.root {
		whole, lengths := t.joined(block)
		src = t.holding(whole)
		if list = listOf(src, lengths); t.inPlace {
			dst = list[t.rank]
		}
	}
	if t.uneven {
		return t.expect(t.Scatterv(dst, list, t.root), dst, block(t.rank))
	}
	return t.expect(t.Scatter(dst, src, t.root), dst, block(t.rank))
}

func (t *trial) alltoall() error {
	outgoing, lengths := t.joined(func(to int) []byte { return data(t.rank, to, t.length(t.rank, to)) })
	want, _ := t.joined(func(from int) []byte { return data(from, t.rank, t.length(from, t.rank)) })
	src := t.holding(outgoing)
	dst := src
	if !t.inPlace {
		dst = t.blank(len(want))
	}
	if t.uneven {
		return t.expect(t.Alltoallv(listOf(dst, lengths), listOf(src, lengths)), dst, want)
	}
	return t.expect(t.Alltoall(dst, src), dst, want)
}

// combined returns the reduction of what the first so many ranks have for one.
func (t *trial) combined(ranks, to, length int) []byte {
	inputs := make([][]byte, ranks)
	for rank := range inputs {
		inputs[rank] = data(rank, to, length)
	}
	result := make([]byte, length)
	t.op.Fold(result, inputs)
	return result
}

// reduction checks a call whose result here covers so many ranks. If that is none, dst must not change.
func (t *trial) reduction(ranks int, call func(dst, src Buffer) error) error {
	input := data(t.rank, 0, t.n*t.op.Size())
	src := t.holding(input)
	dst, want := src, input
	if !t.inPlace {
		dst, want = t.blank(len(input)), make([]byte, len(input))
	}
	if ranks > 0 {
		want = t.combined(ranks, 0, len(input))
	}
	if err := t.expect(call(dst, src), dst, want); err != nil || t.inPlace {
		return err
	}
	return t.expect(nil, src, input)
}

func (t *trial) reduce() error {
	return t.reduction(t.size*int(truth(t.rank == t.root)), func(dst, src Buffer) error { return t.Reduce(dst, src, t.op, t.root) })
}

func (t *trial) allreduce() error {
	return t.reduction(t.size, func(dst, src Buffer) error { return t.Allreduce(dst, src, t.op) })
}

func (t *trial) scan() error {
	return t.reduction(t.rank+1, func(dst, src Buffer) error { return t.Scan(dst, src, t.op) })
}

func (t *trial) exscan() error {
	return t.reduction(t.rank, func(dst, src Buffer) error { return t.Exscan(dst, src, t.op) })
}

func (t *trial) reduceScatter() error {
	whole, lengths := t.joined(func(to int) []byte { return data(t.rank, to, t.length(0, to)*t.op.Size()) })
	src := t.holding(whole)
	blocks := Cut(src, lengths[0])
	if t.uneven {
		blocks = List(listOf(src, lengths))
	}
	dst := blocks.At(t.rank)
	if !t.inPlace {
		dst = t.blank(dst.Size())
	}
	return t.expect(t.ReduceScatter(dst, blocks, t.op), dst, t.combined(t.size, t.rank, dst.Size()))
}

func predefined(operator reduce.Operator, element reduce.Type) *reduce.Op {
	op, err := reduce.Predefined(operator, element)
	if err != nil {
		panic(err)
	}
	return op
}

// composition treats each three bytes as an upper triangular matrix, and multiplies those. Making
// the diagonal odd keeps a long product from fading to zero.
func composition(width int) *reduce.Op {
	return reduce.New(width, false, func(dst, a, b []byte) {
		if len(dst)%width != 0 {
			panic("an element was cut")
		}
		for i := 0; i < len(dst); i += 3 {
			a0, a1, a2, b0, b1, b2 := a[i]|1, a[i+1], a[i+2]|1, b[i]|1, b[i+1], b[i+2]|1
			dst[i], dst[i+1], dst[i+2] = a0*b0, a0*b1+a1*b2, a2*b2
		}
	})
}

var (
	sum      = predefined(reduce.Sum, reduce.Uint64)
	exactSum = predefined(reduce.ExactSum, reduce.Float64)
	ops      = []*reduce.Op{sum, composition(24), exactSum, composition(510), composition(3000)}
)
