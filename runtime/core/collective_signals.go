package core

import (
	"slices"
	"time"

	"github.com/vmihailenco/msgpack/v5"

	"github.com/gorun-mpi/gorun/transport"
)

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
