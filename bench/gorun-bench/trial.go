package main

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"runtime/debug"

	"github.com/gorun-mpi/gorun/runtime/mpi"
)

// A pattern is a case that moves blocks of float64 from each rank's input to some ranks' output.
type pattern struct {
	step       func(*trial) error
	want       func(t *trial, i int) float64 // what out[i] holds after a step, if it began as zero
	in, out    count                         // blocks
	operations count                         // that the time of a step is divided among
	fromFirst  bool                          // only rank 0 has input
	check      func(*trial) error            // for what out cannot show
}

// A count is a number, with zero standing for one, or else perRank.
type count int

const perRank count = -1

func (c count) among(ranks int) int {
	if c == perRank {
		return ranks
	}
	return max(int(c), 1)
}

// A trial is a pattern at one length.
type trial struct {
	*bench
	n                   int // elements in a block
	in, out             []float64
	inBlocks, outBlocks [][]float64
	salt                int // makes the values of the checked step new
	requests            []mpi.Request
	packed              []float64
}

func (p pattern) measure(b *bench, bytes int) (figure float64, err error) {
	defer debug.FreeOSMemory() // so that no case pays for collecting the one before
	t := &trial{bench: b, n: bytes / 8, requests: make([]mpi.Request, depth)}
	var freeIn, freeOut func() error
	if t.in, freeIn, err = b.buffer(t.n * p.in.among(b.size)); err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, freeIn()) }()
	if t.out, freeOut, err = b.buffer(t.n * p.out.among(b.size)); err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, freeOut()) }()
	t.inBlocks, t.outBlocks = t.blocks(t.in), t.blocks(t.out)

	t.fill()
	rewritten := t.in
	if p.fromFirst && b.rank != 0 {
		rewritten = nil
	}
	if figure, err = b.microseconds(rewritten, func() error { return p.step(t) }); err != nil {
		return 0, err
	}
	return figure / float64(p.operations.among(b.size)), p.verify(t)
}

func (p pattern) verify(t *trial) error {
	t.salt++
	t.fill()
	clear(t.out)
	err := p.step(t)
	if err == nil && p.check != nil {
		err = p.check(t)
	}
	for i, got := range t.out {
		if want := p.want(t, i); got != want {
			return cmp.Or(err, fmt.Errorf("rank %d has %g at %d, want %g", t.rank, got, i, want))
		}
	}
	return err
}

func (t *trial) fill() {
	for i := range t.in {
		t.in[i] = t.input(t.rank, i)
	}
}

func (t *trial) input(rank, i int) float64 { return float64(rank + 1 + (i+t.salt)%251) }

// sum adds element i of the inputs of the first so many ranks.
func (t *trial) sum(ranks, i int) float64 {
	return float64(ranks*(ranks+1)/2 + ranks*((i+t.salt)%251))
}

func (t *trial) blocks(buffer []float64) [][]float64 {
	blocks := make([][]float64, len(buffer)/t.n)
	for i := range blocks {
		blocks[i] = buffer[i*t.n:][:t.n]
	}
	return blocks
}

func (b *bench) buffer(length int) (_ []float64, free func() error, _ error) {
	if b.buffers != "alloc" {
		return pageAligned(length), func() error { return nil }, nil
	}
	shared, err := mpi.Alloc[float64](b.comm, length)
	return shared, func() error { return mpi.Free(b.comm, shared) }, err
}

// pageAligned returns an ordinary slice that starts a page, since the relative alignment of two
// buffers can change the speed of a copy threefold.
func pageAligned(length int) []float64 {
	const page = 4096
	spacious := make([]float64, length+page/8)
	skip := -reflect.ValueOf(spacious).Pointer() % page / 8
	return spacious[skip:][:length:length]
}
