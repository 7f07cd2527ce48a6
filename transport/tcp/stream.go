package tcp

import (
	"bytes"
	"net/netip"
	"time"

	"github.com/gorun-mpi/gorun/transport"
)

// wire moves bytes without waiting: a count of zero means that it would have had to. A write
// that took nothing must be repeated with the same bytes in front.
type wire interface {
	read(first, second []byte) (int, error)
	write(parts [3][]byte) (int, error)
}

// stream is the link to one peer, in both directions.
type stream struct {
	endpoint *endpoint
	peer     transport.Peer
	settled  chan struct{} // closed once there is a wire, or never will be

	// The endpoint's mu guards these. The first three are set once, before Poll hears of the stream.
	socket  socket
	wire    wire
	remote  netip.AddrPort
	failure error // why dialling or writing failed
	mute    bool  // nothing more can be sent

	// What is yet to be written is queue[:cut], then body, then queue[cut:].
	queue   bytes.Buffer
	cut     int
	body    []byte // not ours: part of an exposed buffer or, during Send, the payload
	bodyOf  uint64 // the region that body is from
	replies []reply

	blocked   bool // the socket had no room at the last write
	refused   bool // Send has reported false, and Poll has not yet said that there is room
	inBacklog bool
	inNews    bool
	lastSend  time.Duration
	burst     int  // frames that were sent back to back
	streaming bool // the burst before this one was long

	inFlight bool          // the peer may not have acknowledged all that was written
	ignored  time.Duration // for how long it has answered nothing

	// gorun's lock guards these.
	exposed    map[uint64][]byte
	fetches    []fetch
	landing    []byte // where the rest of the current piece or placed frame belongs
	placed     []byte // the whole payload of that frame; nil for a piece
	placedAs   transport.Header
	expectLong int    // for so many more frames
	input      []byte // the start of a record; nil if there is none
	watched    bool
	ended      bool
}

func (s *stream) Limits() transport.Limits { return transport.Limits{Frame: maxFrame, Eager: maxFrame} }

func (s *stream) Drop() {
	if s.ended {
		return
	}
	e := s.endpoint
	s.ended, s.fetches, s.landing, s.placed = true, nil, nil, nil
	clear(s.exposed)
	if e.recent == s {
		e.recent = nil
	}
	if s.watched {
		delete(e.live, int(s.socket))
		e.poller.remove(s.socket)
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	s.silence()
	if s.wire != nil {
		s.socket.close()
		s.wire = nil
	}
	e.ring()
}

// silence discards what is and will be sent. The caller holds mu.
func (s *stream) silence() {
	if s.wire == nil && !s.mute {
		close(s.settled)
	}
	s.mute, s.blocked = true, false
	s.queue, s.cut, s.body, s.replies = bytes.Buffer{}, 0, nil, nil
}

// fail ends sending. What the peer sent before is still to be read, so the reading side reports
// the error. The caller holds mu.
func (s *stream) fail(err error) {
	s.failure = err
	s.silence()
	s.socket.shutdown()
}

// post asks for Poll's attention. The caller holds mu.
func (s *stream) post() {
	e := s.endpoint
	if !s.inNews {
		s.inNews, e.news = true, append(e.news, s)
		e.chores.Store(true)
		e.ring()
	}
}
