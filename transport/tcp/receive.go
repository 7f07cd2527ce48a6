package tcp

import (
	"cmp"
	"errors"
	"fmt"
	"io"

	"github.com/gorun-mpi/gorun/transport"
)

const (
	// inputSize holds the longest record and a good read's worth of what follows.
	inputSize = maxFrame + 64<<10

	// lookAhead bounds a read while a long body may come next, since what it takes of one is copied.
	lookAhead = 1 << 10

	maxSpare = 4
)

// longFrame is the size from which a copy costs more than a second read.
var longFrame = 48 << 10

var errGoodbye = errors.New("the peer has finished")

// borrow returns a read buffer. A stream holds one only while it has part of a record.
func (e *endpoint) borrow() []byte {
	last := len(e.spare) - 1
	if last < 0 {
		return make([]byte, inputSize)
	}
	buffer := e.spare[last]
	e.spare = e.spare[:last]
	return buffer
}

// receive reads once, hands on what is complete, and reports whether anything happened.
func (s *stream) receive() bool {
	e := s.endpoint
	if s.input == nil {
		s.input = e.borrow()[:0]
	}
	n, err := s.wire.read(s.landing, s.room())
	if n > 0 {
		e.recent = s
		direct := min(n, len(s.landing))
		s.input = s.input[:len(s.input)+n-direct]
		if direct > 0 {
			s.landed(direct)
		}
		err = s.parse()
	}
	if err != nil {
		s.end(err)
	}
	if len(s.input) == 0 || s.ended {
		if len(e.spare) < maxSpare {
			e.spare = append(e.spare, s.input[:inputSize])
		}
		s.input = nil
	}
	if _, sealed := s.wire.(*cipher); sealed && n > 0 {
		e.mu.Lock()
		s.post() // TLS may hold more than it gave, which the kernel cannot announce
		e.mu.Unlock()
	}
	return n > 0 || err != nil
}

// room returns the part of the read buffer that the next read may fill.
func (s *stream) room() []byte {
	end := inputSize
	if len(s.fetches) > 0 || s.expectLong > 0 {
		end = lookAhead
		if len(s.input) >= prefixSize {
			r, _ := parseRecord((*[prefixSize]byte)(s.input)) // parse has accepted it
			end += r.bodyStart() + min(r.length, maxFrame)    // a piece has only its padding to come
		}
	}
	return s.input[len(s.input):end]
}

// parse handles the whole records in the input, and leaves the rest at its start.
func (s *stream) parse() error {
	rest := s.input
	for len(rest) >= prefixSize && !s.ended {
		r, err := parseRecord((*[prefixSize]byte)(rest))
		if err != nil {
			return err
		}
		start := r.bodyStart()
		if len(rest) < start {
			break
		}
		body := rest[start:min(len(rest), start+r.length)]
		if r.kind == kindFrame && len(body) < r.length {
			if !s.place(&r, body) {
				r.appendTo(rest[:0]) // its header may have changed
				break
			}
		} else if err := s.handle(r, body); err != nil {
			return err
		}
		rest = rest[start+len(body):]
	}
	if len(rest) < len(s.input) {
		s.input = s.input[:copy(s.input, rest)]
	}
	return nil
}

// place has the rest of a frame read straight to where it belongs, if the Sink knows that.
func (s *stream) place(r *record, begun []byte) bool {
	placer := s.endpoint.placer
	if placer == nil || r.length < longFrame {
		return false
	}
	s.placedAs = r.header
	s.placed = placer.Place(s.peer, &s.placedAs, r.length)
	if r.header = s.placedAs; s.placed == nil {
		return false
	}
	s.landing = s.placed[copy(s.placed, begun):]
	return true
}

// landed records that n more bytes of the current piece or placed frame are where they belong.
func (s *stream) landed(n int) {
	switch s.landing = s.landing[n:]; {
	case len(s.landing) > 0:
	case s.placed != nil:
		payload := s.placed
		s.placed, s.landing = nil, nil
		s.deliver(s.placedAs, payload)
	case len(s.fetches[0].rest) == 0:
		s.endFetch(nil)
	}
}

// deliver also guesses at what comes next: long frames come in runs, with a few short ones between.
func (s *stream) deliver(header transport.Header, payload []byte) {
	if s.expectLong = max(s.expectLong-1, 0); len(payload) >= longFrame {
		s.expectLong = 4
	}
	s.endpoint.sink.Deliver(s.peer, header, payload)
}

// handle acts on a record. For a piece, body is as much of it as has come.
func (s *stream) handle(r record, body []byte) error {
	switch r.kind {
	case kindFrame:
		s.deliver(r.header, body)
	case kindRequest:
		return s.answer(r.header.A, r.header.B)
	case kindPiece:
		if err := s.beginPiece(r.length); err != nil {
			return err
		}
		s.landed(copy(s.landing, body))
	case kindRefusal:
		if len(s.fetches) == 0 {
			return errors.New("the peer refused a request that was not made")
		}
		s.endFetch(errRefused)
	case kindGoodbye:
		return errGoodbye
	}
	return nil
}

// end closes a stream from which nothing more will come, and tells the Sink what that loses.
func (s *stream) end(err error) {
	e := s.endpoint
	if s.ended {
		return
	}
	if errors.Is(err, errGoodbye) && len(s.fetches) == 0 {
		s.Drop()
		return
	}
	if errors.Is(err, io.EOF) {
		e.mu.Lock()
		err = cmp.Or(s.failure, errors.New("the peer closed it without warning"))
		e.mu.Unlock()
	}
	s.Drop()
	e.sink.Broken(s.peer, fmt.Errorf("lost the TCP connection to %s: %w", s.remote, err))
}
