package cpu

import (
	"sync/atomic"
	"time"
)

// Seat is the CPU that a rank returns to when it has to take turns. Ranks are not pinned, so that
// their other threads and other jobs can use any CPU. But the kernel draws processes that wake each
// other onto one CPU, and is slow to part those that keep yielding, even with another CPU idle.
type Seat struct {
	Number int // among the CPUs allowed, round and round

	yields atomic.Uint32
	next   atomic.Int64 // the earliest time for another move
}

const (
	// LoneYield is longer than a yield that finds nobody else to run.
	LoneYield = 1500 * time.Nanosecond

	yieldsPerLook = 16
	movePause     = 2 * time.Millisecond // a move takes some microseconds, and leaves the cache behind
)

var epoch = time.Now()

// Yield lets another process run. Now and then, if one did, it moves the caller to its seat.
func (s *Seat) Yield() {
	if s.yields.Add(1)%yieldsPerLook != 0 {
		yield()
		return
	}
	before := time.Since(epoch)
	yield()
	if now := time.Since(epoch); now-before > LoneYield && int64(now) > s.next.Load() {
		s.next.Store(int64(now + movePause))
		visit(s.Number)
	}
}
