package gpu

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// copyOnAllCores shares a long copy among cores, since one copies at a fifth of the bus's speed.
// Helpers take a chunk at a time, so one that is slow to wake holds nobody up.
func copyOnAllCores(dst, src []byte) int {
	const chunk, maxCores = 256 << 10, 16
	size := min(len(dst), len(src))
	chunks := (size + chunk - 1) / chunk
	if chunks < 4 {
		return copy(dst, src)
	}
	var taken atomic.Int64
	var unfinished sync.WaitGroup
	unfinished.Add(chunks)
	work := func() {
		for {
			from := int(taken.Add(1)-1) * chunk
			if from >= size {
				return
			}
			copy(dst[from:min(from+chunk, size)], src[from:])
			unfinished.Done()
		}
	}
	for range min(chunks, maxCores, runtime.GOMAXPROCS(0)) - 1 {
		go work()
	}
	work()
	unfinished.Wait()
	return size
}
