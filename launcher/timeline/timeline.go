// Package timeline writes the ranks' calls as a trace that Perfetto opens, and sums them up.
// It is not part of the public API.
package timeline

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strconv"
	"sync"
	"time"

	"github.com/gorun-mpi/gorun/internal/control"
)

// Writer streams a file in the JSON trace event format. Its methods are safe from any goroutine.
type Writer struct {
	mutex  sync.Mutex
	file   *os.File
	out    *bufio.Writer
	origin int64
	closed bool

	tracks  map[int]*track
	matcher matcher
	totals  totals
}

// track is one process's part of the timeline.
type track struct {
	name string

	// Perfetto needs the slices of a thread to nest, so calls that overlap go on separate lanes.
	laneEnds []int64

	inPrelude    bool // the last call was a SpanPrelude
	preludeStart int64
}

// span is a call, placed on the timeline. Its times count from the job's start.
type span struct {
	process, lane int
	start, end    int64
	ready         int64 // since when the process had been waiting: its start, or its prelude's
}

const maxLanes = 256

// Create begins a trace whose time 0 is origin.
func Create(path string, origin time.Time) (*Writer, error) {
	file, err := os.Create(path)
	if err != nil {
		return nil, err
	}
	w := &Writer{
		file: file, out: bufio.NewWriterSize(file, 1<<20), origin: origin.UnixNano(),
		tracks: map[int]*track{}, matcher: newMatcher(), totals: newTotals(),
	}
	_, _ = w.out.WriteString(`{"displayTimeUnit":"ns","traceEvents":[` + "\n" + `{"ph":"M","pid":0,"name":"process_name","args":{"name":"gorun"}}`)
	return w, nil
}

// Add writes a part of a process's timeline. Its host's clock is ahead of this one by clockOffset.
func (w *Writer) Add(process int, name string, part *control.Trace, clockOffset time.Duration) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if w.closed {
		return
	}
	if w.tracks[process] == nil {
		w.tracks[process] = &track{name: name}
		fmt.Fprintf(w.out, ",\n"+`{"ph":"M","pid":%d,"name":"process_name","args":{"name":%s}}`, pid(process), quote(name))
	}
	quoted := make([][]byte, len(part.Names))
	for i, name := range part.Names {
		quoted[i] = quote(name)
	}
	track, origin := w.tracks[process], w.origin+int64(clockOffset)
	for call := range part.Spans() {
		if call.Name < 0 || call.Name >= len(quoted) {
			continue
		}
		placed := span{process: process, start: max(call.Start-origin, 0)}
		placed.end = max(call.End-origin, placed.start)
		track.place(&placed, call.Kind)
		w.writeCall(placed, quoted[call.Name], call)
		w.totals.addCall(part.Names[call.Name], placed)
		w.relate(placed, call)
	}
	for transport, bytes := range part.Bytes {
		w.totals.bytes[transport] += bytes
	}
}

// place gives a call its lane, and credits a receive with the waiting that a probe did for it.
func (t *track) place(s *span, kind control.SpanKind) {
	s.lane, s.ready = t.lane(*s), s.start
	if kind == control.SpanReceive && t.inPrelude {
		s.ready = t.preludeStart
	}
	t.inPrelude, t.preludeStart = kind == control.SpanPrelude, s.start
}

func (t *track) lane(s span) int {
	lane := 0
	for lane < len(t.laneEnds) && t.laneEnds[lane] > s.start && lane < maxLanes-1 {
		lane++
	}
	if lane == len(t.laneEnds) {
		t.laneEnds = append(t.laneEnds, 0)
	}
	t.laneEnds[lane] = s.end
	return lane
}

// relate draws a message once both of its ends are known, and notes who kept whom waiting.
func (w *Writer) relate(placed span, call control.Span) {
	switch call.Kind {
	case control.SpanSend, control.SpanReceive:
		if send, receive, ok := w.matcher.message(placed, call); ok {
			w.totals.messages++
			w.writeArrowEnd(`"s"`, send, send.start)
			w.writeArrowEnd(`"f","bp":"e"`, receive, max(receive.end-1, receive.start))
			w.totals.addWaits(send, receive)
		}
	case control.SpanCollective:
		w.totals.addWaits(w.matcher.collective(placed, call)...)
	}
}

// A job makes millions of calls, so these two do without fmt.

func (w *Writer) writeCall(placed span, name []byte, call control.Span) {
	text := w.beginEvent(`"X"`, placed, placed.start)
	text = appendMicroseconds(append(text, `,"dur":`...), placed.end-placed.start)
	text = append(append(text, `,"name":`...), name...)
	switch call.Kind {
	case control.SpanSend, control.SpanReceive:
		text = strconv.AppendInt(append(text, `,"args":{"bytes":`...), call.Bytes, 10)
		text = strconv.AppendInt(append(text, `,"peer":`...), int64(call.Peer), 10)
		text = append(strconv.AppendInt(append(text, `,"tag":`...), int64(call.Tag), 10), '}')
	case control.SpanCollective:
		text = append(strconv.AppendInt(append(text, `,"args":{"bytes":`...), call.Bytes, 10), '}')
	}
	_, _ = w.out.Write(append(text, '}')) // Close reports the error
}

func (w *Writer) writeArrowEnd(phase string, on span, at int64) {
	text := append(w.beginEvent(phase, on, at), `,"cat":"message","name":"message","id":`...)
	_, _ = w.out.Write(append(strconv.AppendInt(text, w.totals.messages, 10), '}'))
}

func (w *Writer) beginEvent(phase string, on span, at int64) []byte {
	text := append(append(w.out.AvailableBuffer(), ",\n"+`{"ph":`...), phase...)
	text = strconv.AppendInt(append(text, `,"pid":`...), int64(pid(on.process)), 10)
	text = strconv.AppendInt(append(text, `,"tid":`...), int64(pid(on.process)+on.lane), 10)
	return appendMicroseconds(append(text, `,"ts":`...), at)
}

// pid leaves room for a process's lanes, since Perfetto wants thread ids to be unique and 0 to be idle.
func pid(process int) int { return (process + 1) * maxLanes }

func appendMicroseconds(text []byte, nanoseconds int64) []byte {
	text = strconv.AppendInt(text, nanoseconds/1000, 10)
	rest := nanoseconds % 1000
	return append(text, '.', byte('0'+rest/100), byte('0'+rest/10%10), byte('0'+rest%10))
}

func quote(text string) []byte {
	quoted, _ := json.Marshal(text) // a string always encodes
	return quoted
}

// Close ends the file, and returns the summary.
func (w *Writer) Close() (summary string, err error) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.closed = true
	_, _ = w.out.WriteString("\n]}\n")
	return w.summary(), errors.Join(w.out.Flush(), w.file.Close())
}
