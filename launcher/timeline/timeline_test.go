package timeline

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gorun-mpi/gorun/internal/control"
)

type event struct {
	Ph, Name string
	Pid, Tid int
	Ts, Dur  float64
}

const us = int64(time.Microsecond)

// write traces some processes, each on a host whose clock is an hour further ahead.
func write(t *testing.T, processes ...[]control.Span) (events []event, summary string) {
	path := filepath.Join(t.TempDir(), "trace")
	w, err := Create(path, time.Unix(0, 0))
	if err != nil {
		t.Fatal(err)
	}
	for process, spans := range processes {
		part, ahead := &control.Trace{Names: []string{`a "call"`}}, time.Duration(process)*time.Hour
		for _, span := range spans {
			span.Start, span.End = span.Start*us+int64(ahead), span.End*us+int64(ahead)
			part.Add(span)
		}
		w.Add(process, string(rune('A'+process)), part, ahead)
	}
	if summary, err = w.Close(); err != nil {
		t.Fatal(err)
	}
	var file struct{ TraceEvents []event }
	if text, err := os.ReadFile(path); err != nil || json.Unmarshal(text, &file) != nil {
		t.Fatalf("%v in\n%s", err, text)
	}
	return slices.DeleteFunc(file.TraceEvents, func(e event) bool { return e.Ph == "M" }), summary
}

func TestAMessageIsAnArrowOnOneClock(t *testing.T) {
	events, summary := write(t,
		[]control.Span{{Kind: control.SpanPrelude, Start: 10, End: 75, Peer: -1}, {Kind: control.SpanReceive, Start: 76, End: 80, Peer: 1}},
		[]control.Span{{Kind: control.SpanSend, Start: 70, End: 72}})
	a, b := pid(0), pid(1)
	want := []event{
		{"X", `a "call"`, a, a, 10, 65}, {"X", `a "call"`, a, a, 76, 4}, {"X", `a "call"`, b, b, 70, 2},
		{"s", "message", b, b, 70, 0}, {"f", "message", a, a, 79.999, 0},
	}
	if !slices.Equal(events, want) {
		t.Errorf("got  %v\nwant %v", events, want)
	}
	if !strings.Contains(summary, "71µs in 3 calls") || !strings.Contains(summary, "longest for B: 60µs") {
		t.Error(summary)
	}
}

func TestTheLastIntoACollectiveIsChargedWithTheWaiting(t *testing.T) {
	from := func(start int64) []control.Span {
		return []control.Span{{Kind: control.SpanCollective, Start: start, End: 100, Peer: 3}}
	}
	if _, summary := write(t, from(10), from(90), from(40)); !strings.Contains(summary, "longest for B: 130µs") {
		t.Error(summary)
	}
}

func TestOverlappingCallsGetLanesOfTheirOwn(t *testing.T) {
	events, _ := write(t, []control.Span{{Start: 1, End: 5}, {Start: 3, End: 7}, {Start: 6, End: 9}})
	if events[0].Tid == events[1].Tid || events[0].Tid != events[2].Tid {
		t.Error(events)
	}
}

func TestUnmatchedSendsTakeBoundedMemory(t *testing.T) {
	m := newMatcher()
	for range maxUnmatched + 10 {
		m.message(span{}, control.Span{Kind: control.SpanSend, Peer: 1})
	}
	if kept := len(m.messages[channel{to: 1}].spans); kept != maxUnmatched || !m.overflowed() {
		t.Errorf("%d sends are kept", kept)
	}
}
