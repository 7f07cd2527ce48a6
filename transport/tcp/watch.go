package tcp

import (
	"fmt"
	"time"
)

// A network that starts to lose every packet tells nobody, and Linux goes on resending for a
// quarter of an hour. TCP_USER_TIMEOUT would cut that short, but it also ends the connection to a
// peer that only computes without reading. That peer's kernel still answers, so we listen for this.

// beat is how often the sockets that have bytes in flight are looked at.
const beat = time.Second

// watch fails the streams whose bytes go unanswered for longer than patience.
func (e *endpoint) watch() {
	for pause(e.ctx, beat) {
		e.mu.Lock()
		for _, s := range e.streams {
			if s.inFlight && s.wire != nil && !s.mute {
				s.listenForAnswers()
			}
		}
		e.mu.Unlock()
	}
}

// listenForAnswers expects the endpoint's mu held.
func (s *stream) listenForAnswers() {
	var ignored bool
	if s.inFlight, ignored = s.socket.flight(beat); !ignored {
		s.ignored = 0
	} else if s.ignored += beat; s.ignored >= patience-beat {
		s.fail(fmt.Errorf("its host has acknowledged nothing for %v", patience))
	}
}
