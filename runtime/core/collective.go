package core

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"sync/atomic"

	"github.com/gorun-mpi/gorun/collectives"
	"github.com/gorun-mpi/gorun/collectives/ledger"
)

// More causes that an Error may have.
var (
	ErrMismatch = errors.New("the ranks disagree on a collective")
	ErrBroken   = errors.New("the communicator is broken")
	ErrBusy     = errors.New("another goroutine is in a collective on the communicator; each needs a Dup or a Start of its own")
	ErrOverlap  = errors.New("the buffers overlap, and not as in a call that works in place")
)

// collectiveState is a communicator's part in collectives. Whoever makes it busy owns the rest.
type collectiveState struct {
	use atomic.Int32

	ledger    ledger.Ledger
	account   *account          // nil before the first call
	team      *collectives.Team // nil before the first call that communicates
	messenger messenger
	began     int64 // when the current call did, for the tracer
	boardWait boardWait
	lists     [2][]collectives.Buffer // room for the v forms' blocks
	transient bool                    // it serves one Start, which is not worth a board
}

// The values of use.
const (
	idle = iota
	busy
	lent // for a moment, to the account
	retired
)

// claim changes use from idle, unless a call or Close has.
func (s *collectiveState) claim(use int32) bool {
	for !s.use.CompareAndSwap(idle, use) {
		if now := s.use.Load(); now == busy || now == retired {
			return false
		}
		runtime.Gosched()
	}
	return true
}

// enter begins a collective call whose arguments have been checked. If it succeeds, leave must follow.
func (c *Comm) enter(call ledger.Call) error {
	s := &c.collective
	if c.closed.Load() {
		return errCommClosed
	}
	if !s.use.CompareAndSwap(idle, busy) && !s.claim(busy) {
		if s.use.Load() == retired { // this rank has left the job
			return errCommClosed
		}
		return ErrBusy
	}
	if s.account == nil {
		s.account = c.rt.openAccount(c)
	}
	if s.ledger.Enter(call); !s.account.watched.Load() {
		return nil
	}
	err := s.account.admit()
	if err != nil {
		c.vacate()
	}
	return err
}

// join is enter for a call that communicates.
func (c *Comm) join(ctx context.Context, call ledger.Call, fault error) (*collectives.Team, error) {
	if fault == nil && uint(call.Root) >= uint(len(c.peers)) {
		fault = c.noSuchRoot()
	}
	if fault == nil {
		fault = c.enter(call)
	}
	if fault != nil {
		return nil, c.failCall(call, fault)
	}
	s := &c.collective
	s.messenger.ctx, s.messenger.call, s.began = ctx, call, c.rt.tracer.now()
	if c.recovery.bereaved.Load() { // or a call that waits for nobody on the board would not notice
		return nil, c.leave(cmp.Or(c.rt.engine.Refusal(c.context|1), errCommClosed))
	}
	if s.team != nil {
		return s.team, nil
	}
	if err := c.formTeam(); err != nil {
		return nil, c.leave(err)
	}
	return s.team, nil
}

func (c *Comm) formTeam() error {
	s := &c.collective
	s.messenger.comm = c
	place := collectives.Place{Hosts: make([]int, len(c.peers))}
	for rank, peer := range c.peers {
		var err error
		if place.Hosts[rank], err = c.rt.hostOf(peer); err != nil {
			return err
		}
	}
	if !s.transient {
		place.Host = &boardHost{&s.messenger, place.Hosts, count(place.Hosts, c.Host()) >= count(c.rt.info.Hosts, c.Host())}
	}
	s.team = collectives.NewTeam(&s.messenger, c.rank, place)
	return nil
}

func count(hosts []int, host int) (n int) {
	for _, h := range hosts {
		if h == host {
			n++
		}
	}
	return n
}

// leave ends a call that join began. After an error the ranks are out of step, so it breaks the
// communicator's collectives for all of them.
func (c *Comm) leave(err error) error {
	s := &c.collective
	if err != nil {
		err = c.failCall(s.messenger.call, s.account.abandon(s.messenger.call, err))
	}
	if s.began != untraced {
		c.traceCollective()
	}
	s.messenger.ctx = nil
	c.vacate()
	return err
}

func (c *Comm) vacate() {
	a := c.collective.account
	if c.collective.use.Store(idle); a.watched.Load() {
		a.review()
	}
	if c.closed.Load() {
		_ = c.closeCollective() // Close found it busy, and has returned
	}
}

func (c *Comm) failCall(call ledger.Call, cause error) error {
	root := NoRank
	if call.Kind.Rooted() {
		root = int(call.Root)
	}
	return c.Fail(call.Kind.String(), root, NoTag, cause)
}

// closeCollective releases the board, and has the rank's calls compared with its neighbour's.
func (c *Comm) closeCollective() error {
	s := &c.collective
	if !s.claim(retired) {
		return nil
	}
	if s.account == nil {
		if c.Revoked() {
			c.rt.forgetAccount(c.rt.accountOf(c.context))
		}
		return nil
	}
	s.account.close()
	if s.team == nil {
		return nil
	}
	return c.Fail("Close", NoRank, NoTag, s.team.Close())
}
