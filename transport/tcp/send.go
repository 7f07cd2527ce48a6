package tcp

import (
	"bytes"
	"slices"
	"time"

	"github.com/gorun-mpi/gorun/transport"
)

// A write costs microseconds whatever its size, so short frames that come in a burst share one.
// They are held until the next Poll, or for holdLimit if the program goes off to compute.
const (
	burstGap  = 2 * time.Microsecond // frames that are closer than this belong to one burst
	longBurst = 16                   // frames
	holdLimit = time.Millisecond     // Go's timers are no finer
	maxHeld   = 16 << 10             // a longer payload costs more to copy than to write
	maxQueued = 63 << 10             // fits one packet of loopback or of a NIC's offload; a longer queue refuses frames
)

var epoch = time.Now()

func (s *stream) Send(header transport.Header, payload []byte, more bool) bool {
	e := s.endpoint
	e.mu.Lock()
	defer e.mu.Unlock()
	lone := s.countInBurst()
	if s.queue.Len()+min(len(payload), maxHeld) >= maxQueued {
		if s.flushInBurst(); s.queue.Len() >= maxQueued {
			s.refused = true
			return false
		}
	}
	if s.mute {
		return true
	}
	s.enqueue(record{kindFrame, len(payload), header})

	if len(payload) > maxHeld && len(s.body) == 0 {
		s.cut, s.body, s.bodyOf = s.queue.Len(), payload, 0
		s.flush()
		s.copyBody()
	} else {
		s.queue.Write(payload)
		switch {
		case more || e.polling:
			s.enlist()
			return true
		case lone:
			s.flushInBurst()
		}
	}
	s.schedule()
	return true
}

// The caller of each remaining method holds the endpoint's mu, except where it says otherwise.

// countInBurst reports whether a frame should go at once. A pair does, unless the last burst was
// long, which makes it likely that this one will be.
func (s *stream) countInBurst() (lone bool) {
	now := time.Since(epoch)
	if now-s.lastSend > burstGap {
		s.streaming, s.burst = s.burst >= longBurst, 0
	}
	s.lastSend = now
	s.burst++
	return s.burst == 1 || s.burst == 2 && !s.streaming
}

// flushInBurst keeps the time that a write takes from counting as a gap.
func (s *stream) flushInBurst() {
	s.flush()
	s.lastSend = time.Since(epoch)
}

func (s *stream) enqueue(r record) {
	s.queue.Grow(prefixSize + lineSize)
	s.queue.Write(r.appendTo(s.queue.AvailableBuffer()))
}

// splice puts bytes into the queue at the cut.
func (s *stream) splice(b []byte) {
	behind := bytes.Clone(s.queue.Bytes()[s.cut:])
	s.queue.Truncate(s.cut)
	s.queue.Write(b)
	s.queue.Write(behind)
}

// copyBody lets go of the memory that body refers to.
func (s *stream) copyBody() {
	if len(s.body) > 0 {
		s.splice(s.body)
	}
	s.cut, s.body = 0, nil
}

func (s *stream) unwritten() bool { return s.queue.Len() > 0 || len(s.body) > 0 || len(s.replies) > 0 }

// flush writes what the socket will take, but at most one new piece, so that reading gets a turn.
func (s *stream) flush() {
	if s.wire == nil || s.mute {
		return
	}
	if len(s.body) == 0 {
		s.nextPiece()
	}
	wasBlocked := s.blocked
	for s.blocked = false; !s.blocked && s.queue.Len()+len(s.body) > 0; {
		queued := s.queue.Bytes()
		n, err := s.wire.write([3][]byte{queued[:s.cut], s.body, queued[s.cut:]})
		if err != nil {
			s.fail(err)
			return
		}
		s.inFlight = true
		ahead := min(n, s.cut)
		within := min(n-ahead, len(s.body))
		s.queue.Next(n - within)
		s.cut, s.body, s.blocked = s.cut-ahead, s.body[within:], n == 0
	}
	if len(s.body) == 0 {
		s.cut, s.body = 0, nil
	}
	if s.queue.Len() == 0 && s.queue.Cap() > maxHeld && len(s.endpoint.streams) > manyStreams {
		s.queue = bytes.Buffer{}
	}
	if s.blocked && !wasBlocked {
		s.endpoint.ring() // a sleeper must now watch for room too
	}
	if s.refused && s.queue.Len() < maxQueued {
		s.refused = false
		s.post()
	}
}

// manyStreams is the number of peers beyond which idle streams do not keep large queues.
const manyStreams = 32

// enlist has the next Poll flush the stream.
func (s *stream) enlist() {
	if e := s.endpoint; !s.inBacklog {
		s.inBacklog, e.backlog = true, append(e.backlog, s)
		e.chores.Store(true)
	}
}

// schedule sees to it that the stream is flushed soon, whether or not anybody polls.
func (s *stream) schedule() {
	if s.wire != nil && s.unwritten() {
		s.enlist()
		s.endpoint.flushSoon()
	}
}

func (e *endpoint) flushSoon() {
	if !e.flushDue && !e.closed {
		e.flushDue = true
		e.flusher.Reset(holdLimit)
	}
}

// flushBacklog reports whether any stream got further.
func (e *endpoint) flushBacklog() (moved bool) {
	e.backlog = slices.DeleteFunc(e.backlog, func(s *stream) bool {
		before := s.queue.Len() + len(s.body)
		s.flush()
		moved = moved || s.queue.Len()+len(s.body) != before || !s.blocked && s.wire != nil
		s.inBacklog = s.wire != nil && s.unwritten()
		return !s.inBacklog
	})
	if len(e.backlog) > 0 {
		e.flushSoon()
	}
	return moved
}

// flushLate runs on the timer's goroutine, and takes mu itself.
func (e *endpoint) flushLate() {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.flushDue = false
	e.flushBacklog()
}
