package core

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/gorun-mpi/gorun/collectives"
	"github.com/gorun-mpi/gorun/collectives/board"
	"github.com/gorun-mpi/gorun/collectives/ledger"
	"github.com/gorun-mpi/gorun/internal/cpu"
	"github.com/gorun-mpi/gorun/runtime/engine"
	"github.com/gorun-mpi/gorun/transport"
)

// messenger is the [collectives.Group] of a communicator. Its messages all have one tag, so each
// meets whichever receive is next, and the stamps in their headers show if that is the wrong one.
type messenger struct {
	comm *Comm
	ctx  context.Context // of the call under way
	call ledger.Call

	sends, receives []transfer
	windows         []*window
	windowsInUse    int
}

// window is the engine's handle on a piece of a packer. It is kept, since making one allocates.
type window struct {
	piece  collectives.Buffer
	buffer engine.Buffer // of piece
}

type transfer struct {
	request    engine.Request
	rank, size int
}

func (m *messenger) number() uint64 { return m.comm.collective.ledger.Calls }

func (m *messenger) envelope(source int) engine.Envelope {
	return engine.Envelope{Context: m.comm.context | 1, Source: int32(source), Note: engine.Note(m.call.Stamp(m.number()))}
}

func (m *messenger) bufferOf(b collectives.Buffer) engine.Buffer {
	if bytes, ok := b.Plain(); ok {
		return engine.Buffer{Bytes: bytes}
	}
	if m.windowsInUse == len(m.windows) {
		w := new(window)
		w.buffer = engine.Packed(&w.piece)
		m.windows = append(m.windows, w)
	}
	w := m.windows[m.windowsInUse]
	w.piece = b
	m.windowsInUse++
	return w.buffer
}

func (m *messenger) Send(to int, data collectives.Buffer) {
	c := m.comm
	request := c.rt.engine.Isend(c.peers[to], m.envelope(c.rank), m.bufferOf(data), engine.Standard)
	m.sends = append(m.sends, transfer{request, to, data.Size()})
}

func (m *messenger) Receive(from int, into collectives.Buffer) {
	c := m.comm
	request := c.rt.engine.Irecv(c.peers[from], m.envelope(from), m.bufferOf(into))
	m.receives = append(m.receives, transfer{request, from, into.Size()})
}

// Wait breaks the communicator at the first error, which is what ends the remaining transfers.
func (m *messenger) Wait() (first error) {
	if len(m.sends)+len(m.receives) == 0 {
		return nil
	}
	note := func(rank int, err error) {
		if err != nil && first == nil {
			if errors.Is(err, ErrRankFinished) && !errors.Is(err, ErrBroken) {
				err = m.inquire(rank, fmt.Errorf("it needs rank %d, and %w", rank, err))
			}
			first = m.comm.collective.account.abandon(m.call, err)
		}
	}
	for _, t := range m.receives {
		status, err := t.request.Wait(m.ctx)
		if first == nil && (err == nil || errors.Is(err, ErrTruncated)) {
			err = m.verify(&status, t)
		}
		note(t.rank, err)
	}
	for _, t := range m.sends {
		_, err := t.request.Wait(m.ctx)
		note(t.rank, err)
	}
	for _, w := range m.windows[:m.windowsInUse] {
		w.piece = collectives.Buffer{}
	}
	m.sends, m.receives, m.windowsInUse = m.sends[:0], m.receives[:0], 0
	return first
}

func (m *messenger) Abandon(cause error) error {
	cause = m.comm.collective.account.abandon(m.call, cause)
	_ = m.Wait() // the transfers end for the same cause
	return cause
}

// verify checks that a message belongs to this call.
func (m *messenger) verify(status *engine.Status, t transfer) error {
	stamp, current := ledger.Stamp(status.Note), m.number()
	if stamp == m.call.Stamp(current) {
		if status.Size == t.size {
			return nil
		}
		return &collectives.LengthError{From: t.rank, To: m.comm.rank, Sent: status.Size, Expected: t.size}
	}
	number := stamp.Number(current)
	own, _ := m.comm.collective.ledger.Entry(number)
	if own.Digest != 0 && own.Call.Stamp(number) != stamp {
		return disputed(ledger.Differ(number, m.comm.rank, own.Call, t.rank, stamp.Call()))
	}
	return m.inquire(t.rank, disputed(&ledger.Dispute{Text: fmt.Sprintf(
		"rank %d is in call %d on the communicator, %v, and rank %d sends to it from call %d, %v",
		m.comm.rank, current, m.call, t.rank, number, stamp.Call())}))
}

// inquiryTime is how long a rank that has met a symptom waits to hear the cause.
const inquiryTime = 250 * time.Millisecond

// inquire has another rank compare ledgers, and returns its finding or else the symptom.
func (m *messenger) inquire(rank int, symptom error) error {
	c := m.comm
	c.collective.account.show(rank)
	ctx, cancel := context.WithTimeout(m.ctx, inquiryTime)
	defer cancel()
	if err := c.rt.engine.Await(ctx, never{}, engine.AnyPeer, m.envelope(rank)); errors.Is(err, ErrBroken) || errors.Is(err, ErrRankFailed) {
		return err
	}
	return symptom
}

type never struct{}

func (never) Ready() bool { return false }
func (never) Sleeping()   {}

// boardHost is the [collectives.Host] of a communicator.
type boardHost struct {
	*messenger
	hosts    []int
	everyone bool // the communicator has all of the world's ranks on this host
}

func (h *boardHost) Digest() uint64      { return h.comm.collective.ledger.Digest }
func (h *boardHost) Nudge(rank int)      { h.comm.rt.engine.Nudge(h.comm.peers[rank]) }
func (h *boardHost) Crowded() bool       { return h.comm.rt.info.Crowded }
func (h *boardHost) Held() *atomic.Int64 { return &h.comm.rt.collectives.held }

func (h *boardHost) Yield() { h.comm.rt.engine.Yield() }

func (h *boardHost) Contended() bool { return h.comm.rt.engine.Contended() }

func (h *boardHost) CPU() int {
	if h.comm.rt.info.InProcess || !h.everyone {
		return -1
	}
	return cpu.Current()
}

// Await names no peer, since one that has finished may have done all that was needed of it. One
// that has not is found out by its ledger.
func (h *boardHost) Await(condition board.Condition) error {
	w := &h.comm.collective.boardWait
	w.Condition, w.account = condition, h.comm.collective.account
	return h.comm.rt.engine.Await(h.ctx, w, engine.AnyPeer, h.envelope(h.comm.rank))
}

type boardWait struct {
	board.Condition
	account *account
}

func (w *boardWait) Sleeping() {
	w.account.sleeping()
	w.Condition.Sleeping()
}

// sharer returns the means to share with the leader of this host's ranks, which makes the board.
// Whatever two ranks can both attach of the leader's, they share.
func (h *boardHost) sharer() (transport.Sharer, error) {
	c := h.comm
	for rank, host := range h.hosts {
		if host == h.hosts[c.rank] && rank != c.rank {
			if c.rt.sharesMemoryWith(c.peers[rank]) {
				return c.rt.transports.Memory(), nil
			}
			break
		}
	}
	return nil, errors.New("the ranks share no memory")
}

func (h *boardHost) Share(size int) ([]byte, uint64, error) {
	sharer, err := h.sharer()
	if err != nil {
		return nil, 0, err
	}
	segment, err := sharer.Share(size)
	return segment.Bytes, segment.Key, err
}

func (h *boardHost) Attach(key uint64, size int) ([]byte, error) {
	sharer, err := h.sharer()
	if err != nil {
		return nil, err
	}
	segment, err := sharer.Attach(key, size)
	return segment.Bytes, err
}

func (h *boardHost) Release(memory []byte, key uint64) error {
	return h.comm.rt.transports.Memory().Release(transport.Segment{Bytes: memory, Key: key})
}
