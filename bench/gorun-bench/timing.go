package main

import (
	"slices"
	"time"

	"github.com/gorun-mpi/gorun/runtime/mpi"
)

const batches = 7

// microseconds times a step. The figure is the median of seven batches, and a batch is its slowest
// rank's mean. Before each step, and inside the timing, it writes to each cache line of rewritten.
func (b *bench) microseconds(rewritten []float64, step func() error) (float64, error) {
	if _, err := b.runBatch(1, rewritten, step); err != nil {
		return 0, err
	}
	for steps := 1; ; steps *= 2 {
		elapsed, err := b.runBatch(steps, rewritten, step)
		if err != nil {
			return 0, err
		}
		if elapsed < b.batch/2 {
			continue
		}
		var times [batches]time.Duration
		for i := range times {
			if times[i], err = b.runBatch(steps, rewritten, step); err != nil {
				return 0, err
			}
		}
		slices.Sort(times[:])
		if median := times[batches/2]; median >= b.batch/8 { // or else a stall made too few steps look enough
			return median.Seconds() * 1e6 / float64(steps), nil
		}
	}
}

func (b *bench) runBatch(steps int, rewritten []float64, step func() error) (time.Duration, error) {
	if err := mpi.Barrier(b.ctx, b.comm); err != nil {
		return 0, err
	}
	start := time.Now()
	for range steps {
		for i := 0; i < len(rewritten); i += 8 {
			rewritten[i]++
		}
		if err := step(); err != nil {
			return 0, err
		}
	}
	slowest := []time.Duration{time.Since(start)}
	err := mpi.Allreduce(b.ctx, b.comm, slowest, slowest, mpi.Max)
	return slowest[0], err
}
