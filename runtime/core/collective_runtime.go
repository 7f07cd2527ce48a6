package core

import (
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gorun-mpi/gorun/collectives/ledger"
	"github.com/gorun-mpi/gorun/runtime/engine"
	"github.com/gorun-mpi/gorun/transport"
)

// collectiveRuntime is what the collectives of all communicators share.
type collectiveRuntime struct {
	held atomic.Int64 // for boards

	mutex    sync.Mutex // taken after an account's
	accounts map[uint64]*account
	finished bool
	delayed  map[transport.Peer][]signal
	courier  *time.Timer // for those
	flushing sync.Mutex  // taken before the mutex

	agreements agreements
	left       map[transport.Peer]bool // processes that have finished; the runtime's mutex guards it

	sending  sync.Mutex                // keeps a signal's fragments together
	arriving map[transport.Peer][]byte // the fragments so far; only the signal handler uses it
}

// accountOf returns the account of a context, which it makes if need be.
func (rt *Runtime) accountOf(context uint64) *account {
	r := &rt.collectives
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.accounts == nil {
		r.accounts = map[uint64]*account{}
	}
	if r.accounts[context] == nil {
		r.accounts[context] = &account{rt: rt, context: context, own: ledger.Ledger{Closed: r.finished}}
	}
	return r.accounts[context]
}

func (rt *Runtime) openAccount(c *Comm) *account {
	a := rt.accountOf(c.context)
	a.mutex.Lock()
	defer a.mutex.Unlock()
	a.own.Rank, a.peers, a.state = c.rank, c.peers, &c.collective
	return a
}

// forgetAccount keeps the accounts of a rank that has finished, which others may yet ask about.
func (rt *Runtime) forgetAccount(a *account) {
	r := &rt.collectives
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if !r.finished {
		delete(r.accounts, a.context)
	}
}

// lastAccounts returns all accounts. Any made later are closed from the start.
func (rt *Runtime) lastAccounts() []*account {
	r := &rt.collectives
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.finished = true
	return slices.Collect(maps.Values(r.accounts))
}

// finishCollectives closes every ledger, before the rank leaves.
func (rt *Runtime) finishCollectives() error {
	for _, a := range rt.lastAccounts() {
		a.close()
	}
	rt.flushSignals()
	rt.mutex.Lock()
	comms := slices.Collect(maps.Values(rt.comms))
	rt.mutex.Unlock()
	for _, c := range comms {
		if err := c.closeCollective(); err != nil {
			return err
		}
	}
	return nil
}

// checkCollectives returns a disagreement that no call has returned, once all ranks have left.
func (rt *Runtime) checkCollectives() error {
	for _, a := range rt.lastAccounts() {
		a.mutex.Lock()
		err := a.unseen()
		a.mutex.Unlock()
		if err != nil {
			return err
		}
	}
	return nil
}

func (rt *Runtime) collectiveSleeps(envelope engine.Envelope) {
	if envelope.Context&1 == 0 {
		return
	}
	r := &rt.collectives
	r.mutex.Lock()
	a := r.accounts[envelope.Context&^1]
	r.mutex.Unlock()
	if a != nil {
		a.sleeping()
	}
}

func (rt *Runtime) describeCollective(envelope engine.Envelope) string {
	if envelope.Note == (engine.Note{}) {
		return "a collective"
	}
	return ledger.Stamp(envelope.Note).Call().String()
}
