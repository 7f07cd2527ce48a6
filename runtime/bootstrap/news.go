package bootstrap

import (
	"sync"

	"github.com/gorun-mpi/gorun/internal/control"
)

// news passes what the launcher says unasked to the Observer, in order and away from the goroutine
// that reads the line. An Observer method may wait for a lock whose holder waits for a Lookup.
type news struct {
	answer func(*control.Snapshot)

	mutex    sync.Mutex
	observer Observer
	queue    []any
	telling  bool

	failed map[int]bool // a failure may be announced both as it happens and on joining
}

func (n *news) watch(observer Observer) {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	n.observer, n.failed = observer, map[int]bool{}
	n.startTelling()
}

func (n *news) add(body any) {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	if survey, ok := body.(*control.Survey); ok && n.observer == nil {
		n.answer(&control.Snapshot{Wave: survey.Wave})
		return
	}
	n.queue = append(n.queue, body)
	n.startTelling()
}

func (n *news) startTelling() {
	if n.observer == nil || n.telling || len(n.queue) == 0 {
		return
	}
	n.telling = true
	go func() {
		for batch := n.take(); len(batch) > 0; batch = n.take() {
			for _, body := range batch {
				n.tell(body)
			}
		}
	}()
}

func (n *news) take() (batch []any) {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	batch, n.queue = n.queue, nil
	n.telling = len(batch) > 0
	return batch
}

func (n *news) tell(body any) {
	switch body := body.(type) {
	case *control.Finished:
		for _, id := range body.Processes {
			n.observer.Finished(id)
		}
	case *control.Failed:
		for _, id := range body.Processes {
			if !n.failed[id] {
				n.failed[id] = true
				n.observer.Failed(id, body.Cause)
			}
		}
	case *control.Survey:
		snapshot := n.observer.Snapshot()
		snapshot.Wave = body.Wave
		n.answer(&snapshot)
	}
}
