package core

import (
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/vmihailenco/msgpack/v5"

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

// A signal is news of a communicator, which reaches a rank whatever it is doing.
type signal struct {
	_msgpack struct{} `msgpack:",as_array"` //nolint:unused // read by the encoder

	Context  uint64
	Report   *report
	Breakage *breakage
	Motion   *motion
	Unspread bool // the recipient is to pass the breakage on
}

// Signals that can wait travel together, since each delivery wakes a thread at the recipient.
const (
	mostDelayed = 128
	signalDelay = 20 * time.Millisecond
)

func (rt *Runtime) signal(to transport.Peer, s signal) { rt.sendSignals(to, []signal{s}) }

func (rt *Runtime) signalSoon(to transport.Peer, s signal) {
	r := &rt.collectives
	r.mutex.Lock()
	if r.delayed == nil {
		r.delayed = map[transport.Peer][]signal{}
		r.courier = time.AfterFunc(signalDelay, rt.flushSignals)
	}
	r.delayed[to] = append(r.delayed[to], s)
	full := len(r.delayed[to]) >= mostDelayed
	r.mutex.Unlock()
	if full {
		rt.flushSignals()
	}
}

// flushSignals returns once the engine has all signals that were delayed.
func (rt *Runtime) flushSignals() {
	r := &rt.collectives
	r.flushing.Lock()
	defer r.flushing.Unlock()
	r.mutex.Lock()
	delayed := r.delayed
	if r.delayed = nil; delayed != nil {
		r.courier.Stop()
	}
	r.mutex.Unlock()
	for to, signals := range delayed {
		rt.sendSignals(to, signals)
	}
}

// sendSignals sends in fragments, each with a last byte that says whether more follow.
func (rt *Runtime) sendSignals(to transport.Peer, signals []signal) {
	encoded, _ := msgpack.Marshal(signals) // cannot fail for this type
	rt.collectives.sending.Lock()
	defer rt.collectives.sending.Unlock()
	for fragment := range slices.Chunk(encoded, transport.MinFrame-1) {
		encoded = encoded[len(fragment):]
		rt.engine.Signal(to, append(fragment, byte(min(len(encoded), 1))))
	}
}

// longestSignal is far beyond a batch of ledgers or any sensible error text.
const longestSignal = 1 << 20

func (rt *Runtime) collectiveSignal(from transport.Peer, fragment []byte) {
	r, last := &rt.collectives, len(fragment)-1
	if last < 0 || len(r.arriving[from]) > longestSignal {
		delete(r.arriving, from)
		return
	}
	encoded := append(r.arriving[from], fragment[:last]...)
	if fragment[last] != 0 {
		if r.arriving == nil {
			r.arriving = map[transport.Peer][]byte{}
		}
		r.arriving[from] = encoded
		return
	}
	delete(r.arriving, from)
	var signals []signal
	if msgpack.Unmarshal(encoded, &signals) != nil {
		return
	}
	for _, s := range signals {
		rt.hearSignal(from, s)
	}
}

func (rt *Runtime) hearSignal(from transport.Peer, s signal) {
	switch {
	case s.Motion != nil:
		rt.hearMotion(s.Context, from, s.Motion)
	case s.Report != nil:
		s.Report.from = from
		rt.accountOf(s.Context).hear(s.Report)
	case s.Breakage != nil && s.Breakage.Causes == byRevocation:
		rt.hearRevocation(s.Context, s.Breakage)
	case s.Breakage != nil:
		rt.accountOf(s.Context).learn(s.Breakage, s.Unspread)
	}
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
