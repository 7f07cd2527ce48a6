package engine

import (
	"context"
	"sync"
	"time"
)

// The background goroutine drives progress while no call does: for waits that have gone to sleep,
// for transfers that overlap with computing, and for peers that need an answer from a rank that
// is busy. It finds out by looking now and then, so that calls pay nothing to tell it.
const (
	shortestNap = time.Millisecond
	longestNap  = 16 * time.Millisecond // each look takes a CPU from a rank for some microseconds
)

type background struct {
	urgent   bool   // a call has left work behind, so look again soon
	dormant  bool   // it will not look again until its doorbell rings
	armed    []bool // for each endpoint: a goroutine is in its Sleep
	arm      []chan struct{}
	doorbell chan struct{} // an endpoint's Sleep has ended, or a wait has gone to sleep
	quit     chan struct{}
	running  sync.WaitGroup
}

func (b *background) summon() {
	select {
	case b.doorbell <- struct{}{}:
	default:
	}
}

func (e *Engine) startBackground() {
	b := &e.background
	b.armed = make([]bool, len(e.endpoints))
	b.doorbell, b.quit = make(chan struct{}, 1), make(chan struct{})
	for i, endpoint := range e.endpoints {
		arm := make(chan struct{}, 1)
		b.arm = append(b.arm, arm)
		b.running.Go(func() {
			for range arm {
				endpoint.Sleep()
				e.lock()
				b.armed[i] = false
				e.unlock()
				b.summon()
			}
		})
	}
	b.running.Go(e.runBackground)
}

func (e *Engine) runBackground() {
	b := &e.background
	defer func() {
		for _, arm := range b.arm {
			close(arm)
		}
	}()
	var seen uint64
	nap := shortestNap
	timer := time.NewTimer(nap)
	for {
		rung := false
		select {
		case <-b.quit:
			return
		case <-b.doorbell:
			rung = true
		case <-timer.C:
		}

		if rung {
			e.lock()
		} else if !e.tryLock() { // so a call is at work
			timer.Reset(nap)
			continue
		}
		// A doorbell alone does not show that the program has gone away to compute.
		needed := e.spinners == 0 && (len(e.sleepers) > 0 || e.closing || !rung && e.visits == seen)
		asleep := needed && e.standIn()
		if nap = min(2*nap, longestNap); b.urgent || needed || len(e.sleepers) > 0 {
			nap = shortestNap
		}
		seen, b.urgent, b.dormant = e.visits, false, asleep
		e.unlock()

		if asleep {
			timer.Stop()
		} else {
			timer.Reset(nap)
		}
	}
}

// standIn drives progress until a call takes over, or until it has armed every endpoint, which it reports.
func (e *Engine) standIn() bool {
	visits, sleepers := e.visits, len(e.sleepers)
	relieved := func() bool {
		return e.visits != visits || e.closed || sleepers > 0 && len(e.sleepers) == 0
	}
	for {
		for e.progress() {
			if e.moving > 0 || len(e.congested) > 0 {
				// The rest of a transfer is close behind, and not worth a sleep.
				e.spin(context.Background(), func() bool { return relieved() || e.moving == 0 && len(e.congested) == 0 })
			}
			if e.breathe(false); relieved() {
				return false
			}
		}
		if relieved() {
			return false
		}
		if e.armEndpoints() {
			return true
		}
	}
}

func (e *Engine) armEndpoints() bool {
	b := &e.background
	for i, endpoint := range e.endpoints {
		if b.armed[i] {
			continue
		}
		if !endpoint.Arm() {
			return false
		}
		b.armed[i] = true
		b.arm[i] <- struct{}{}
	}
	return true
}
