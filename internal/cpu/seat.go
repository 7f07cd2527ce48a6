package cpu

import (
	"sync/atomic"
	"time"
)

// Seat is the CPU that a rank returns to when it has to take turns. Ranks are not pinned, so that
// their other threads and other jobs can use any CPU. But the kernel draws processes that wake each
// other onto one CPU, and is slow to part those that keep yielding, even with another CPU idle.
type Seat struct {
	Number  int  // among the CPUs allowed, round and round
	Crowded bool // ranks are known to outnumber CPUs

	yields atomic.Uint32
	wary   atomic.Int32 // how many more yields must find nobody before the CPU counts as the rank's own
	next   atomic.Int64 // the earliest time for another move
}

const (
	loneYield = 1500 * time.Nanosecond // a yield that finds nobody else to run is shorter
	timeSlice = time.Millisecond       // a process that computes keeps the CPU for longer, and is not worth yielding to
	wariness  = 16

	yieldsPerLook = 16
	movePause     = 2 * time.Millisecond // a move takes some microseconds, and leaves the cache behind
)

var epoch = time.Now()

// Contended reports whether spinning would keep the CPU from other ranks, such as those of a
// neighbouring container.
func (s *Seat) Contended() bool { return s.Crowded || s.wary.Load() > 0 }

// Yield lets another process run. Now and then, if one did, it moves the caller to its seat.
func (s *Seat) Yield() {
	look := s.yields.Add(1)%yieldsPerLook == 0
	if s.Crowded && !look {
		yield()
		return
	}
	before := time.Since(epoch)
	yield()
	now := time.Since(epoch)
	switch away := now - before; {
	case away < loneYield:
		s.wary.Store(max(s.wary.Load()-1, 0))
		return
	case away < timeSlice:
		s.wary.Store(wariness)
	default:
		s.wary.Store(0)
	}
	if look && int64(now) > s.next.Load() {
		s.next.Store(int64(now + movePause))
		visit(s.Number)
	}
}
