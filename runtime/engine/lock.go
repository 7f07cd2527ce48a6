package engine

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/gorun-mpi/gorun/internal/release"
)

// mutex takes one atomic instruction where sync.Mutex takes two, and lets its holder see that
// others want it. A short message is a few locks and little else.
type mutex struct {
	held    atomic.Uint32 // whoever swaps in a 1 holds it, and later stores 0
	queuing atomic.Int32  // goroutines that want it; whoever spins stands back for them
	queue   sync.Mutex    // held by the first of those
	freed   chan struct{} // wakes that one
}

func (m *mutex) tryLock() bool { return m.held.CompareAndSwap(0, 1) }

func (m *mutex) lock() {
	if !m.tryLock() {
		m.lockInTurn()
	}
}

func (m *mutex) unlock() {
	if release.Store32(&m.held, 0); m.wanted() {
		m.wakeFirst()
	}
}

func (m *mutex) wanted() bool { return m.queuing.Load() != 0 }

// lockInTurn does not pass those who are queuing.
func (m *mutex) lockInTurn() {
	m.queuing.Add(1)
	m.queue.Lock()
	for !m.lockSoon() {
		// unlock may look at queuing before its own store is visible, and so ring for nobody.
		// lockSoon far outlasts that moment in practice, and the timer makes sure.
		select {
		case <-m.freed:
		case <-time.After(10 * time.Millisecond):
		}
	}
	m.queuing.Add(-1)
	m.queue.Unlock()
}

// lockSoon tries for about as long as a holder on another CPU needs to notice that it is wanted.
func (m *mutex) lockSoon() bool {
	for range 2000 {
		if m.held.Load() == 0 && m.tryLock() {
			return true
		}
	}
	return false
}

//go:noinline
func (m *mutex) wakeFirst() {
	select {
	case m.freed <- struct{}{}:
	default:
	}
}
