package core

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/gorun-mpi/gorun/collectives/ledger"
	"github.com/gorun-mpi/gorun/transport"
)

// Ranks that disagree on a collective do not always exchange a message that shows it: both may
// wait, or neither. So a rank shows its ledger to the next rank whenever it has waited for long,
// and when it closes the communicator. If any two ranks differ, then so do two neighbours.

// stallTime is how long a call sleeps before it wonders whether the others are in the same one.
const stallTime = 50 * time.Millisecond

// An account is what this rank knows of the collectives on one communicator. It can be older than
// the communicator, if another rank has news first, and it lasts until the previous rank's closed
// ledger has been compared.
type account struct {
	rt      *Runtime
	context uint64

	// While this is set, calls bring the account up to date. Otherwise they take no lock.
	// It is stored before the state is found busy, and loaded after the state is made idle.
	watched atomic.Bool

	mutex   sync.Mutex
	state   *collectiveState // nil until this rank has made a call
	own     ledger.Ledger    // a copy of its ledger, which may lag
	peers   []transport.Peer
	heard   *report // the previous rank's latest
	relayed uint64  // the latest stall that the next rank has been told of
	sleeper uint64  // the latest call that has slept
	timer   *time.Timer
	broken  *breakage
	seen    bool // a call has returned it
}

// A report is a rank's ledger on its way to another.
type report struct {
	_msgpack struct{} `msgpack:",as_array"` //nolint:unused // read by the encoder

	Ledger ledger.Ledger
	Rank   int    // the recipient's
	Stall  uint64 // the call in which some rank has waited for long, if that is the occasion
	Aside  bool   // it is not from the previous rank

	from transport.Peer
}

// catchUp copies the ledger, for a caller that owns the state.
func (a *account) catchUp() {
	if !a.own.Closed {
		a.own.Follow(&a.state.ledger)
	}
}

// tryCatchUp is catchUp for others. A call under way will do it before it sleeps or leaves.
func (a *account) tryCatchUp() {
	switch s := a.state; {
	case s == nil:
	case s.use.CompareAndSwap(idle, lent):
		a.catchUp()
		s.use.Store(idle)
	case s.use.Load() == retired:
		a.catchUp()
	}
}

// admit is how a call begins on a watched account. It fails if the communicator is broken.
func (a *account) admit() error {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	a.catchUp()
	a.attend()
	return a.refusal()
}

// review is how a call ends on a watched account.
func (a *account) review() {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	a.tryCatchUp()
	a.attend()
}

func (a *account) attend() {
	if a.broken == nil && a.heard != nil && a.own.Calls >= a.heard.Ledger.Calls {
		a.audit()
	}
	a.watched.Store(a.heard != nil || a.broken != nil)
}

func (a *account) refusal() error {
	if a.broken == nil {
		return nil
	}
	a.seen = true
	return a.broken
}

// sleeping starts the clock on a call that has gone to sleep.
func (a *account) sleeping() {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if a.catchUp(); a.sleeper == a.own.Calls {
		return
	}
	if a.sleeper = a.own.Calls; a.timer == nil {
		a.timer = time.AfterFunc(stallTime, a.stalled)
	} else {
		a.timer.Reset(stallTime)
	}
}

func (a *account) stalled() {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if a.sleeper == a.own.Calls && !a.own.Closed {
		a.audit()
		a.relay(a.sleeper)
	}
}

// relay shows the next rank this one's ledger, once for each stall.
func (a *account) relay(stall uint64) {
	if stall > a.relayed && !a.own.Closed {
		a.relayed = stall
		a.reportToNext(stall, a.rt.signal)
	}
}

func (a *account) reportToNext(stall uint64, send func(transport.Peer, signal)) {
	if len(a.peers) > 1 && a.broken == nil {
		next := (a.own.Rank + 1) % len(a.peers)
		send(a.peers[next], signal{Context: a.context, Report: &report{Ledger: a.own, Rank: next, Stall: stall}})
	}
}

// show has some other rank compare its ledger with this one's.
func (a *account) show(rank int) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	a.catchUp()
	a.rt.signal(a.peers[rank], signal{Context: a.context, Report: &report{Ledger: a.own, Rank: rank, Aside: true}})
}

// hear takes another rank's ledger.
func (a *account) hear(r *report) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if a.peers == nil {
		a.own.Rank = r.Rank
	}
	a.watched.Store(true)
	if a.tryCatchUp(); r.Aside {
		a.compare(r)
		return
	}
	a.heard = r
	a.audit()
	a.forgetIfSettled()
}

// audit compares with the previous rank's ledger, and keeps that for as long as it can tell more.
func (a *account) audit() {
	r := a.heard
	if r == nil {
		return
	}
	if a.compare(r); a.own.Calls >= r.Ledger.Calls && !r.Ledger.Closed {
		a.heard = nil
		a.relay(r.Stall)
	}
}

func (a *account) compare(r *report) {
	dispute := ledger.Compare(&a.own, &r.Ledger)
	if dispute == nil {
		return
	}
	b := disputed(dispute)
	if a.peers == nil {
		a.rt.signal(r.from, signal{Context: a.context, Breakage: b, Unspread: true})
	}
	a.breakAll(b)
}

// close says that this rank will make no more calls.
func (a *account) close() {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if a.own.Closed {
		return
	}
	a.tryCatchUp()
	if a.own.Closed = true; a.timer != nil {
		a.timer.Stop()
	}
	a.audit()
	a.reportToNext(0, a.rt.signalSoon) // a closed ledger never changes
	a.forgetIfSettled()
}

func (a *account) forgetIfSettled() {
	if !a.own.Closed || a.unseen() != nil {
		return
	}
	if len(a.peers) == 1 || a.broken != nil || a.heard != nil && a.heard.Ledger.Closed {
		a.rt.forgetAccount(a)
	}
}

// unseen returns a disagreement that no call has told the program of.
func (a *account) unseen() error {
	if a.broken == nil || a.seen || a.broken.Causes&byMismatch == 0 {
		return nil
	}
	return &Error{Op: "Close", Rank: a.own.Rank, Peer: NoRank, Tag: NoTag, Err: a.broken}
}
