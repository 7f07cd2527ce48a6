package engine

import (
	"context"
	"time"
)

// lookInterval is how long a wait goes without asking the lookout, and so how late Ctrl-C can be.
const lookInterval = 50 * time.Millisecond

// Look is what an interpreter says about the call that one of its threads is making.
type Look struct {
	Err   error         // ends the wait, as the end of a context would
	Left  time.Duration // until the call's timeout; zero if it has none
	Where string        // the user's file and line, for snapshots
}

// SetLookout has each wait with HostContext call f as it falls asleep, and every lookInterval after.
// f runs on the waiting goroutine, without the lock.
func (e *Engine) SetLookout(f func() Look) {
	e.lock()
	defer e.unlock()
	e.lookout = f
}

// doze gives up the lock until an enrolled sleeper is woken, or ctx or the lookout ends its wait.
// The sleeper stays enrolled between looks, so it neither spins nor hides a deadlock.
func (e *Engine) doze(ctx context.Context, s *sleeper) (err error) {
	for err == nil {
		var nextLook <-chan time.Time
		if lookout := e.lookout; ctx == HostContext && lookout != nil {
			e.unlock()
			look := lookout()
			e.lock()
			if err = look.Err; err != nil {
				break
			}
			pause := lookInterval
			if s.where, s.deadline = look.Where, look.Left > 0; s.deadline {
				pause = min(pause, look.Left)
			}
			nextLook = time.After(pause)
		}
		e.unlock()
		select {
		case <-s.alarm:
			e.lock()
			return nil
		case <-ctx.Done():
			err = ctx.Err()
		case <-nextLook:
		}
		e.lock()
	}
	e.wake(s)
	<-s.alarm
	return err
}
