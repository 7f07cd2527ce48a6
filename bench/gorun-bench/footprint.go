package main

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"time"

	"github.com/gorun-mpi/gorun/runtime/mpi"
)

// memory is the mean size of a rank after an Alltoall, in KiB. Shared pages are divided among their users.
func memory(b *bench, bytes int) (float64, error) {
	p := patterns["alltoall"]
	n := bytes / 8
	if err := p.verify(&trial{bench: b, n: n, in: make([]float64, n*b.size), out: make([]float64, n*b.size)}); err != nil {
		return 0, err
	}
	if err := mpi.Barrier(b.ctx, b.comm); err != nil {
		return 0, err
	}
	const path = "/proc/self/smaps_rollup"
	rollup, err := os.ReadFile(path)
	if err != nil {
		return 0, err
	}
	var kibibytes float64
	_, proportional, _ := strings.Cut(string(rollup), "\nPss:")
	if _, err := fmt.Sscan(proportional, &kibibytes); err != nil {
		return 0, fmt.Errorf("%s has no Pss: %w", path, err)
	}
	total, err := b.total(kibibytes)
	return total / float64(b.size), err
}

// idle is the CPU time, in microseconds, that all ranks spend while they wait a second for the last.
func idle(b *bench, _ int) (float64, error) {
	if err := mpi.Barrier(b.ctx, b.comm); err != nil {
		return 0, err
	}
	before := cpuTime()
	if b.rank == b.size-1 {
		time.Sleep(time.Second)
	}
	if err := mpi.Barrier(b.ctx, b.comm); err != nil {
		return 0, err
	}
	return b.total((cpuTime() - before).Seconds() * 1e6)
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // fails only on bad arguments
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

func (b *bench) total(mine float64) (float64, error) {
	sum := []float64{mine}
	err := mpi.Allreduce(b.ctx, b.comm, sum, sum, mpi.Sum)
	return sum[0], err
}
