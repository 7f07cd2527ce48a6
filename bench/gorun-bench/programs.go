package main

import (
	"errors"
	"slices"

	"github.com/gorun-mpi/gorun/examples/heat/plate"
	"github.com/gorun-mpi/gorun/runtime/mpi"
)

// heat times fifty steps of the heat example, on a square plate with rows of so many bytes.
func heat(b *bench, bytes int) (float64, error) {
	strip, err := plate.New(b.comm, bytes/8)
	if err != nil {
		return 0, err
	}
	figure, err := b.microseconds(nil, func() error { return strip.Solve(b.ctx, 50) })
	if err != nil {
		return 0, err
	}
	return figure, strip.Check()
}

const samplesPerRank = 64

// A sorter is one rank of a sample sort. It does what bench/c/sort.c does, radix sort included,
// so that the languages' own sorting routines stay out of the comparison.
type sorter struct {
	*bench
	keys, grouped, sorted, scratch []uint32
	splitters                      []uint32 // rank r ends up with the keys above splitters[r-1], up to splitters[r]
}

// sampleSort times sorting 32-bit keys, so many bytes of them on each rank.
func sampleSort(b *bench, bytes int) (float64, error) {
	s := &sorter{bench: b, keys: make([]uint32, max(bytes/4, samplesPerRank))}
	s.grouped = make([]uint32, len(s.keys))
	state := uint64(b.rank + 1)
	for i := range s.keys {
		state = state*6364136223846793005 + 1442695040888963407
		s.keys[i] = uint32(state >> 32)
	}
	figure, err := b.microseconds(nil, s.sort)
	if err != nil {
		return 0, err
	}
	return figure, s.check()
}

func (s *sorter) sort() error {
	samples := make([]uint32, samplesPerRank*s.size)
	if err := mpi.Allgather(s.ctx, s.comm, samples, s.keys[:samplesPerRank]); err != nil {
		return err
	}
	s.radixSort(samples)
	s.splitters = s.splitters[:0]
	for rank := 1; rank < s.size; rank++ {
		s.splitters = append(s.splitters, samples[rank*samplesPerRank])
	}

	outgoing, incoming := make([]int, s.size), make([]int, s.size)
	for _, key := range s.keys {
		outgoing[s.owner(key)]++
	}
	if err := mpi.Alltoall(s.ctx, s.comm, incoming, outgoing); err != nil {
		return err
	}
	arriving := 0
	for _, count := range incoming {
		arriving += count
	}
	s.sorted = slices.Grow(s.sorted[:0], arriving)[:arriving]
	buckets := cut(s.grouped, outgoing)
	for _, key := range s.keys {
		owner := s.owner(key)
		outgoing[owner]--
		buckets[owner][outgoing[owner]] = key
	}
	if err := mpi.Alltoallv(s.ctx, s.comm, cut(s.sorted, incoming), buckets); err != nil {
		return err
	}
	s.radixSort(s.sorted)
	return nil
}

func (s *sorter) owner(key uint32) (rank int) {
	for _, splitter := range s.splitters {
		rank += int((uint64(splitter) - uint64(key)) >> 63) // one if key is greater, with no branch
	}
	return rank
}

func cut(keys []uint32, counts []int) [][]uint32 {
	pieces := make([][]uint32, len(counts))
	for i, count := range counts {
		pieces[i], keys = keys[:count], keys[count:]
	}
	return pieces
}

func (s *sorter) radixSort(keys []uint32) {
	s.scratch = slices.Grow(s.scratch[:0], len(keys))[:len(keys)]
	from, to := keys, s.scratch
	for shift := uint(0); shift < 32; shift += 8 {
		var next [257]int
		for _, key := range from {
			next[key>>shift&255+1]++
		}
		for digit := range 256 {
			next[digit+1] += next[digit]
		}
		for _, key := range from {
			to[next[key>>shift&255]] = key
			next[key>>shift&255]++
		}
		from, to = to, from
	}
}

func (s *sorter) check() error {
	balance := []uint64{uint64(len(s.keys) - len(s.sorted)), 0}
	for _, key := range s.keys {
		balance[1] += uint64(key)
	}
	for i, key := range s.sorted {
		balance[1] -= uint64(key)
		if s.owner(key) != s.rank || i > 0 && key < s.sorted[i-1] {
			return errors.New("a key is out of order")
		}
	}
	err := mpi.Allreduce(s.ctx, s.comm, balance, balance, mpi.Sum)
	if err == nil && balance[0]|balance[1] != 0 {
		return errors.New("keys were lost or changed")
	}
	return err
}
