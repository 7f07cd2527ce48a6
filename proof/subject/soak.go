package main

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"time"

	"github.com/gorun-mpi/gorun/runtime/mpi"
)

// soak runs random programs for some seconds. Ten times, rank 0 prints the programs so far and the
// most that any rank holds of live heap (KiB), resident memory (KiB), descriptors and goroutines.
func soak(ctx context.Context, c *mpi.Comm, seconds int) error {
	start, seed := time.Now(), 0
	for tenth := range time.Duration(10) {
		for over := []int{0}; over[0] == 0; seed++ {
			if err := runProgram(ctx, c, seed); err != nil {
				return err
			}
			if time.Since(start) > (tenth+1)*time.Duration(seconds)*time.Second/10 {
				over[0] = 1
			}
			if err := mpi.Bcast(ctx, c, over, 0); err != nil {
				return err
			}
		}
		held, err := holdings()
		if err == nil {
			err = mpi.Allreduce(ctx, c, held, held, mpi.Max)
		}
		if err != nil {
			return err
		}
		if c.Rank() == 0 {
			fmt.Println(seed, held[0], held[1], held[2], held[3])
		}
	}
	return nil
}

func holdings() ([]int, error) {
	debug.FreeOSMemory()
	var heap runtime.MemStats
	runtime.ReadMemStats(&heap)
	statm, err := os.ReadFile("/proc/self/statm")
	if err != nil {
		return nil, err
	}
	var size, resident int
	if _, err := fmt.Sscan(string(statm), &size, &resident); err != nil {
		return nil, err
	}
	descriptors, err := os.ReadDir("/proc/self/fd")
	return []int{int(heap.HeapAlloc >> 10), resident * os.Getpagesize() >> 10, len(descriptors), runtime.NumGoroutine()}, err
}
