package engine

import (
	"slices"

	"github.com/gorun-mpi/gorun/transport"
)

// Snapshot is what the engine is doing at a moment.
type Snapshot struct {
	Waits          []Wait // of the calls that sleep
	Stalled        bool   // a call of the program sleeps, as does every task, and nothing spins
	Activity       uint64 // grows whenever a wait begins or a frame moves
	Sent, Received uint64
	Moving         bool
}

// WaitKind says what a sleeping call waits for.
type WaitKind uint8

// The kinds of Wait.
const (
	ForSend WaitKind = iota
	ForRecv
	ForProbe
	ForCondition
	ForTask
	ForFlush
)

// Wait is one thing that a sleeping call waits for.
type Wait struct {
	Kind     WaitKind
	Peer     transport.Peer
	Envelope Envelope
	Deadline bool
	Callers  []uintptr
	Where    string // in place of Callers, if an interpreter made the call
}

// Snapshot describes the engine's waits.
func (e *Engine) Snapshot() Snapshot {
	e.lock()
	defer e.unlock()
	snapshot := Snapshot{
		Activity: e.visits + e.sent + e.received,
		Sent:     e.sent,
		Received: e.received,
		Moving:   e.moving > 0 || len(e.congested) > 0,
	}
	sleepingTasks := 0
	for _, s := range e.sleepers {
		if s.task {
			sleepingTasks++
		}
		callers := s.callers[:]
		if end := slices.Index(callers, 0); end >= 0 {
			callers = callers[:end]
		}
		add := func(w Wait) {
			w.Deadline, w.Callers, w.Where = s.deadline, slices.Clone(callers), s.where
			snapshot.Waits = append(snapshot.Waits, w)
		}
		if s.watching {
			add(s.watched)
		}
		for _, r := range s.requests {
			add(r.wait())
		}
	}
	snapshot.Stalled = len(e.sleepers) > sleepingTasks && sleepingTasks >= e.tasks &&
		e.spinners == 0 && e.events.pending.empty()
	return snapshot
}

func (r *request) wait() Wait {
	w := Wait{Kind: ForRecv, Peer: AnyPeer, Envelope: r.envelope}
	switch {
	case r.sending:
		w.Kind = ForSend
	case r.state == probing:
		w.Kind = ForProbe
	case r.state == computing:
		w.Kind = ForTask
	}
	if r.peer != nil {
		w.Peer = r.peer.id
	}
	return w
}

// Unmatched describes a message that no receive has matched.
type Unmatched struct {
	Envelope
	Size int
}

// Unreceived describes the messages that no receive has matched, oldest first.
func (e *Engine) Unreceived() []Unmatched {
	e.lock()
	defer e.unlock()
	var all []Unmatched
	for m := e.arrived.oldest; m != nil; m = m.newer {
		all = append(all, Unmatched{m.envelope, int(m.offer.size)})
	}
	return all
}

// Forgotten describes the requests that nobody has collected, waits for or has detached.
// One that never needed an envelope, such as a short send, has none.
func (e *Engine) Forgotten() []Wait {
	e.lock()
	defer e.unlock()
	var all []Wait
	for _, r := range e.requests.all {
		if r.state != unused && !r.detached && r.sleeper == nil {
			all = append(all, r.wait())
		}
	}
	return all
}
