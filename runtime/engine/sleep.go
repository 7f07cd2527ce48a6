package engine

import (
	"context"
	"runtime"
	"sync"
)

// sleeper is a goroutine that has left progress to others until something concerns it.
type sleeper struct {
	alarm    chan struct{}
	index    int // in Engine.sleepers; -1 once woken
	requests []*request
	watching bool // any frame wakes it
	watched  Wait
	rival    bool // another sleeper follows one of its requests, which can name only one

	host     bool // it can run errands
	task     bool // it belongs to a function that Go runs
	deadline bool
	callers  [32]uintptr
	where    string // from the lookout
}

var spareSleepers = sync.Pool{New: func() any { return &sleeper{alarm: make(chan struct{}, 1), index: -1} }}

func (s *sleeper) follow(r *request) { s.requests = append(s.requests, r) }

func (s *sleeper) watch(what Wait) { s.watching, s.watched = true, what }

// sleep gives up the lock until the sleeper is woken, or returns why the wait must end.
func (e *Engine) sleep(ctx context.Context, reached func() bool, prepare func(*sleeper) bool) error {
	s := spareSleepers.Get().(*sleeper)
	defer func() {
		clear(s.requests)
		s.requests, s.watching, s.where = s.requests[:0], false, ""
		spareSleepers.Put(s)
	}()
	news := e.news
	if !prepare(s) {
		return nil
	}
	e.announceSleep(s)
	s.host = runsErrands(ctx)
	if reached() || e.news != news || s.host && len(e.errands) > 0 {
		return nil
	}

	e.enrol(s)
	_, s.deadline = ctx.Deadline()
	s.task = ctx.Value(taskKey{}) != nil
	clear(s.callers[runtime.Callers(2, s.callers[:]):])
	if e.spinners == 0 && (s.watching || s.requests[0].state != computing) {
		e.background.summon()
	}
	return e.doze(ctx, s)
}

func (e *Engine) announceSleep(s *sleeper) {
	if e.config.OnSleep == nil || len(s.requests) == 0 || s.requests[0].state == computing {
		return
	}
	envelope := s.requests[0].envelope
	e.unlock()
	e.config.OnSleep(envelope)
	e.lock()
}

func (e *Engine) enrol(s *sleeper) {
	for _, r := range s.requests {
		if r.sleeper != nil && r.sleeper != s {
			r.sleeper.rival, s.rival = true, true
		}
		r.sleeper = s
	}
	if s.watching {
		e.watchers++
	}
	s.index = len(e.sleepers)
	e.sleepers = append(e.sleepers, s)
}

// wake does nothing to a sleeper that has been woken already.
func (e *Engine) wake(s *sleeper) {
	if s.index < 0 {
		return
	}
	last := e.sleepers[len(e.sleepers)-1]
	e.sleepers[s.index], last.index = last, s.index
	e.sleepers, s.index = e.sleepers[:len(e.sleepers)-1], -1
	if s.watching {
		e.watchers--
	}
	for _, r := range s.requests {
		if r.sleeper == s {
			r.sleeper = nil
		}
	}
	s.alarm <- struct{}{}
	if s.rival {
		s.rival = false
		e.wakeIf(func(other *sleeper) bool { return other.rival })
	}
}

func (e *Engine) wakeIf(concerned func(*sleeper) bool) {
	for i := len(e.sleepers) - 1; i >= 0; i-- {
		if i < len(e.sleepers) && concerned(e.sleepers[i]) {
			e.wake(e.sleepers[i])
		}
	}
}

func (e *Engine) wakeWatchers() { e.wakeIf(func(s *sleeper) bool { return s.watching }) }

// spreadNews has every wait look afresh at whether it can still succeed.
func (e *Engine) spreadNews() {
	e.news++
	e.wakeIf(func(*sleeper) bool { return true })
}
