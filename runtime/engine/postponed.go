package engine

import (
	"context"
	"slices"
	"time"
)

// mostPostponement bounds how long peers wait for a postponed task while this rank computes.
const mostPostponement = time.Millisecond

// postponed holds the tasks of Soon that have not begun.
type postponed struct {
	queue    []postponedTask
	reminder *time.Timer
	reminds  bool // the timer runs
}

type postponedTask struct {
	request *request
	run     func(context.Context) error
}

// Soon is Go for a task that takes less time than waking a thread for it would. If the rank's next
// wait is for this request, that wait runs f itself. Any other wait or test starts the goroutine.
func (e *Engine) Soon(f func(context.Context) error) Request {
	e.lock()
	defer e.unlock()
	r, p := e.requests.get(), &e.postponed
	r.state = computing
	p.queue = append(p.queue, postponedTask{r, f})
	if p.reminder == nil {
		p.reminder = time.AfterFunc(mostPostponement, e.remind)
	} else if !p.reminds {
		p.reminder.Reset(mostPostponement)
	}
	p.reminds = true
	return e.handle(r)
}

func (e *Engine) remind() {
	e.lock()
	defer e.unlock()
	e.postponed.reminds = false
	e.launchPostponed()
}

func (e *Engine) launchPostponed() {
	for len(e.postponed.queue) > 0 {
		e.launchFirst()
	}
}

func (e *Engine) launchFirst() {
	task := e.postponed.queue[0]
	e.postponed.queue = slices.Delete(e.postponed.queue, 0, 1)
	e.launch(task.request, task.run)
}

func (e *Engine) failPostponed(err error) {
	for _, task := range e.postponed.queue {
		e.complete(task.request, err)
	}
	e.postponed.queue = nil
}

// runPostponed runs a request's task here, if it has not begun.
func (e *Engine) runPostponed(ctx context.Context, r *request) {
	p := &e.postponed
	i := slices.IndexFunc(p.queue, func(task postponedTask) bool { return task.request == r })
	if i < 0 {
		e.launchPostponed()
		return
	}
	run := p.queue[i].run
	p.queue, r.stop = slices.Delete(p.queue, i, i+1), func(error) {}
	e.unlock()
	err := run(ctx)
	e.lock()
	e.complete(r, err)
}
