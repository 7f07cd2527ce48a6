package main

import (
	"cmp"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/gorun-mpi/gorun/runtime/mpi"
)

// memory is the mean size of a rank after an Alltoall, in KiB. Shared pages are divided among their users.
func memory(b *bench, bytes int) (float64, error) {
	if err := patterns["alltoall"].verify(b.newTrial(bytes, b.size)); err != nil {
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
	total, err := b.combine(kibibytes, mpi.Sum)
	return total / float64(b.size), err
}

// idleBatches makes the wait ten seconds long by default.
const idleBatches = 250

// idle is the CPU time, in microseconds, that all ranks spend while they wait for the last, which sleeps.
func idle(b *bench, _ int) (float64, error) {
	if err := mpi.Barrier(b.ctx, b.comm); err != nil {
		return 0, err
	}
	before := cpuTime()
	if b.rank == b.size-1 {
		time.Sleep(b.batch * idleBatches)
	}
	if err := mpi.Barrier(b.ctx, b.comm); err != nil {
		return 0, err
	}
	return b.combine((cpuTime()-before).Seconds()*1e6, mpi.Sum)
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // fails only on bad arguments
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// allocations is the most that any rank makes in a round trip and an Allreduce, in the steady state.
func allocations(b *bench, bytes int) (float64, error) {
	const steps = 100
	t := b.newTrial(bytes, 1)
	step := func() error { return cmp.Or(t.pingpong(), t.allreduce()) }
	var before, after runtime.MemStats
	for range 2 { // the first pass fills the pools
		runtime.ReadMemStats(&before)
		if _, err := b.runBatch(steps, nil, step); err != nil {
			return 0, err
		}
		runtime.ReadMemStats(&after)
	}
	// Rounded down, as package testing does, since Go's runtime allocates now and then by itself.
	return b.combine(float64((after.Mallocs-before.Mallocs)/steps), mpi.Max)
}

// connections is the most TCP connections that any rank has after one Allreduce.
func connections(b *bench, bytes int) (float64, error) {
	if err := patterns["allreduce"].verify(b.newTrial(bytes, 1)); err != nil {
		return 0, err
	}
	files, err := os.ReadDir("/proc/self/fd")
	if err != nil {
		return 0, err
	}
	var connected float64
	for _, file := range files {
		descriptor, _ := strconv.Atoi(file.Name())
		switch peer, _ := syscall.Getpeername(descriptor); peer.(type) {
		case *syscall.SockaddrInet4, *syscall.SockaddrInet6:
			connected++
		}
	}
	return b.combine(connected, mpi.Max)
}

func (b *bench) newTrial(bytes, blocks int) *trial {
	n := bytes / 8
	return &trial{bench: b, n: n, in: make([]float64, n*blocks), out: make([]float64, n*blocks)}
}

func (b *bench) combine(mine float64, op mpi.Op[float64]) (float64, error) {
	all := []float64{mine}
	err := mpi.Allreduce(b.ctx, b.comm, all, all, op)
	return all[0], err
}
