package tcp

import (
	"errors"

	"github.com/gorun-mpi/gorun/transport"
)

// A fetch is a request on the stream. The reply comes in pieces, which are written from the
// exposed buffer and read into the fetching one. Replies keep the order of their requests.

// fetch is a request that this end has made.
type fetch struct {
	rest   []byte // what no piece has yet been announced for
	ticket uint64
}

// reply is what this end still owes for a request. With nothing left to send, it is a refusal.
type reply struct {
	region uint64
	rest   []byte
}

var errRefused = errors.New("the peer has not exposed that buffer")

func (s *stream) Expose(buffer []byte) (transport.Region, bool) {
	if s.ended {
		return transport.Region{}, false
	}
	s.endpoint.regions++
	s.exposed[s.endpoint.regions] = buffer
	return transport.Region{s.endpoint.regions}, true
}

func (s *stream) Conceal(region transport.Region) {
	delete(s.exposed, region[0])
	s.endpoint.mu.Lock()
	defer s.endpoint.mu.Unlock()
	s.refuse(func(r reply) bool { return r.region == region[0] })
}

// refuse cuts replies short. A piece that has begun must be finished, from a copy.
func (s *stream) refuse(matches func(reply) bool) {
	for i, r := range s.replies {
		if matches(r) {
			s.replies[i].rest = nil
		}
	}
	if matches(reply{region: s.bodyOf}) {
		s.copyBody()
	}
}

func (s *stream) Fetch(dst []byte, from transport.Region, ticket uint64) {
	s.fetches = append(s.fetches, fetch{dst, ticket})
	e := s.endpoint
	e.mu.Lock()
	defer e.mu.Unlock()
	switch {
	case s.ended:
		s.post()
	case !s.mute:
		s.enqueue(record{kind: kindRequest, header: transport.Header{A: from[0], B: uint64(len(dst))}})
		if e.polling {
			s.enlist()
			return
		}
		s.flush()
		s.schedule()
	}
}

// maxReplies is far beyond the transfers that a program has open with one peer.
const maxReplies = 1 << 22

// answer queues the reply to a request.
func (s *stream) answer(region, length uint64) error {
	r := reply{region: region}
	if buffer := s.exposed[region]; length <= uint64(len(buffer)) {
		r.rest = buffer[:length]
	}
	s.endpoint.mu.Lock()
	defer s.endpoint.mu.Unlock()
	if len(s.replies) >= maxReplies {
		return errors.New("the peer asks for data and does not read it")
	}
	if !s.mute {
		s.replies = append(s.replies, r)
		s.enlist()
	}
	return nil
}

// nextPiece makes body the next piece of the oldest reply, if there is one. The caller holds mu.
func (s *stream) nextPiece() {
	if len(s.replies) == 0 {
		return
	}
	r := &s.replies[0]
	if n := min(len(r.rest), maxPiece); n == 0 {
		s.enqueue(record{kind: kindRefusal})
	} else {
		s.enqueue(record{kind: kindPiece, length: n})
		s.cut, s.body, s.bodyOf, r.rest = s.queue.Len(), r.rest[:n], r.region, r.rest[n:]
	}
	if len(r.rest) == 0 {
		s.replies = pop(s.replies)
	}
}

// beginPiece says where the piece that has been announced belongs.
func (s *stream) beginPiece(length int) error {
	if len(s.fetches) == 0 || length == 0 || length > len(s.fetches[0].rest) {
		return errors.New("the peer sent data that was not asked for")
	}
	f := &s.fetches[0]
	s.landing, f.rest = f.rest[:length], f.rest[length:]
	return nil
}

func (s *stream) endFetch(err error) {
	ticket := s.fetches[0].ticket
	s.fetches, s.landing = pop(s.fetches), nil
	s.endpoint.sink.Fetched(ticket, err)
}

// pop removes the first element. A queue that it empties keeps room, so as not to allocate again.
func pop[T any](queue []T) []T {
	clear(queue[:1])
	if len(queue) == 1 {
		return queue[:0]
	}
	return queue[1:]
}
