package core

import (
	"errors"
	"fmt"

	"github.com/gorun-mpi/gorun/collectives"
	"github.com/gorun-mpi/gorun/collectives/ledger"
)

// A breakage is why a communicator's collectives no longer work.
type breakage struct {
	Text   string
	Causes causes
	local  error // the cause itself, on the rank where it arose
}

// causes are the errors that a breakage matches, in a form that can travel.
type causes uint8

const (
	byMismatch causes = 1 << iota
	byLength
	byFinish
	byFailure
	byRevocation
)

func disputed(d *ledger.Dispute) *breakage {
	b := &breakage{Causes: byMismatch, Text: fmt.Sprintf("%v: %s", ErrMismatch, d.Text)}
	if d.Left {
		b.Causes |= byFinish
	}
	return b
}

func (b *breakage) Error() string { return b.Text }

func (b *breakage) Unwrap() []error {
	errs := []error{ErrBroken}
	for bit, err := range []error{ErrMismatch, ErrLength, ErrRankFinished, ErrRankFailed, ErrRevoked} {
		if b.Causes&(1<<bit) != 0 {
			errs = append(errs, err)
		}
	}
	if b.local != nil {
		errs = append(errs, b.local)
	}
	return errs
}

// abandon breaks the communicator because a call has failed, and returns that call's cause.
func (a *account) abandon(call ledger.Call, err error) error {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	b, described := errors.AsType[*breakage](err)
	switch {
	case described:
	case errors.As(err, new(*collectives.LengthError)):
		b = &breakage{Causes: byMismatch | byLength, Text: fmt.Sprintf("%v: in %v, %v", ErrMismatch, call, err)}
	case errors.Is(err, ErrRankFailed):
		b = &breakage{Causes: byFailure, Text: err.Error(), local: err}
	case errors.Is(err, ErrRankFinished):
		b = &breakage{Causes: byFinish, Text: fmt.Sprintf("rank %d cannot go on with %v: %v", a.own.Rank, call, err)}
	default:
		b = &breakage{Text: fmt.Sprintf("%v: rank %d gave up %v: %v", ErrBroken, a.own.Rank, call, err), local: err}
	}
	a.breakAll(b)
	a.seen = true
	return b
}

// breakAll makes collectives fail on every rank. Since the launcher tells all of them of a death,
// that news only goes round the ring, in case it was just a link that broke.
func (a *account) breakAll(b *breakage) {
	if !a.breakHere(b) {
		return
	}
	for distance := 1; distance < len(a.peers); distance++ {
		peer := a.peers[(a.own.Rank+distance)%len(a.peers)]
		if a.rt.failureOf(peer) != nil {
			continue
		}
		a.rt.signal(peer, signal{Context: a.context, Breakage: b, Unspread: b.Causes&byFailure != 0})
		if b.Causes&byFailure != 0 {
			return
		}
	}
}

// breakHere reports whether this is the first breakage, which is the one that stands.
func (a *account) breakHere(b *breakage) bool {
	if a.broken != nil {
		return false
	}
	a.watched.Store(true)
	// Later calls were not cancelled themselves, so their errors must not say that they were.
	if a.broken = (&breakage{Causes: b.Causes, Text: b.Text}); b.Causes&byFailure != 0 {
		a.broken = b
	}
	if !a.own.Closed {
		a.rt.engine.Break(a.context|1, a.broken)
	}
	return true
}

// revoke breaks point-to-point calls too, and reports whether that is news.
func (a *account) revoke(b *breakage) bool {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if a.broken != nil && a.broken.Causes == byRevocation {
		return false
	}
	a.breakHere(b)
	if a.broken = b; !a.own.Closed {
		a.rt.engine.Break(a.context, b)
	}
	return true
}

// learn takes another rank's word that the communicator is broken.
func (a *account) learn(b *breakage, spread bool) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if spread {
		a.breakAll(b)
	} else {
		a.breakHere(b)
	}
	a.forgetIfSettled()
}
