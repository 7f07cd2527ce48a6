package timeline

import "github.com/gorun-mpi/gorun/internal/control"

// maxUnmatched bounds memory. Past it nothing more is matched, since forgetting some would mismatch the rest.
const maxUnmatched = 1 << 20

// matcher brings together the calls that different ranks made for one message or one collective.
type matcher struct {
	messages    map[channel]*backlog
	collectives map[meeting][]span
	unmatched   int
}

// channel is messages that never overtake each other, so that its nth send is its nth receive.
type channel struct {
	context       uint64
	from, to, tag int
}

// backlog is the ends of one kind that wait for their other ends.
type backlog struct {
	kind  control.SpanKind
	spans []span
}

type meeting struct {
	context  uint64
	sequence int
}

func newMatcher() matcher {
	return matcher{messages: map[channel]*backlog{}, collectives: map[meeting][]span{}}
}

func (m *matcher) overflowed() bool { return m.unmatched >= maxUnmatched }

func (m *matcher) message(placed span, call control.Span) (send, receive span, ok bool) {
	if m.overflowed() || call.Peer < 0 {
		return send, receive, false
	}
	key := channel{call.Context, placed.process, call.Peer, call.Tag}
	if call.Kind == control.SpanReceive {
		key.from, key.to = key.to, key.from
	}
	waiting := m.messages[key]
	if waiting == nil {
		waiting = &backlog{kind: call.Kind}
		m.messages[key] = waiting
	}
	if waiting.kind == call.Kind {
		waiting.spans = append(waiting.spans, placed)
		m.unmatched++
		return send, receive, false
	}
	other := waiting.spans[0]
	if waiting.spans = waiting.spans[1:]; len(waiting.spans) == 0 {
		delete(m.messages, key)
	}
	m.unmatched--
	if call.Kind == control.SpanSend {
		return placed, other, true
	}
	return other, placed, true
}

// collective returns every rank's call once the last has come, and until then nothing.
func (m *matcher) collective(placed span, call control.Span) []span {
	if m.overflowed() {
		return nil
	}
	key := meeting{call.Context, call.Tag}
	calls := append(m.collectives[key], placed)
	if len(calls) < call.Peer {
		m.collectives[key] = calls
		m.unmatched++
		return nil
	}
	delete(m.collectives, key)
	m.unmatched -= len(calls) - 1
	return calls
}
