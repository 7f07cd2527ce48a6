package core

import (
	"slices"
	"sync"
	"time"

	"github.com/gorun-mpi/gorun/internal/control"
	"github.com/gorun-mpi/gorun/runtime/bootstrap"
	"github.com/gorun-mpi/gorun/runtime/engine"
	"github.com/gorun-mpi/gorun/transport"
)

const (
	// A part of the timeline goes to the launcher when it is this long. A rank that fills the next
	// before that one is written waits, which bounds its memory.
	tracePartBytes = 256 << 10

	// traceEvery bounds what is lost of a rank that hangs or is killed.
	traceEvery = 500 * time.Millisecond
)

// tracer records calls for --trace. Without that flag it is nil.
type tracer struct {
	launcher bootstrap.Tracer
	began    time.Time
	timer    *time.Timer
	sending  sync.Mutex // held from taking a part until the launcher has it, so parts stay in order

	mutex sync.Mutex
	part  control.Trace
}

func newTracer(job bootstrap.Job) *tracer {
	launcher, ok := job.(bootstrap.Tracer)
	if !ok || !job.Info().Settings.Trace {
		return nil
	}
	t := &tracer{launcher: launcher, began: time.Now(), part: control.Trace{Bytes: map[string]int64{}}}
	t.timer = time.AfterFunc(traceEvery, t.send)
	return t
}

// now is the wall clock, kept from jumping. Without a tracer it costs one branch.
func (t *tracer) now() int64 {
	if t == nil {
		return 0
	}
	return t.clock()
}

func (t *tracer) clock() int64 { return t.began.UnixNano() + int64(time.Since(t.began)) }

// record adds a call that has just ended.
func (t *tracer) record(name string, span control.Span) {
	span.End = t.clock()
	t.mutex.Lock()
	if span.Name = slices.Index(t.part.Names, name); span.Name < 0 {
		span.Name, t.part.Names = len(t.part.Names), append(t.part.Names, name)
	}
	if len(t.part.Records) == 0 {
		t.timer.Reset(traceEvery)
	}
	t.part.Add(span)
	full := len(t.part.Records) >= tracePartBytes
	t.mutex.Unlock()
	if full {
		t.send()
	}
}

// send starts the current part on its way.
func (t *tracer) send() {
	t.sending.Lock()
	t.mutex.Lock()
	part := t.part
	t.part = control.Trace{Records: make([]byte, 0, cap(part.Records)), Bytes: map[string]int64{}}
	t.mutex.Unlock()
	go func() {
		defer t.sending.Unlock()
		_ = t.launcher.Trace(&part) // a launcher that has gone ends this process
	}()
}

// flush returns once the launcher has all that was recorded.
func (t *tracer) flush() {
	if t == nil {
		return
	}
	t.timer.Stop()
	t.send()
	t.sending.Lock()
	defer t.sending.Unlock()
}

// call records a call that moved no message of its own.
func (t *tracer) call(name string, start int64) {
	t.record(name, control.Span{Start: start, Peer: -1})
}

// message records one end of a message. A call that failed has none.
func (t *tracer) message(name string, kind control.SpanKind, c *Comm, status Status, err error, start int64) {
	if err != nil || uint(status.Source) >= uint(len(c.partners)) {
		t.call(name, start)
		return
	}
	t.record(name, control.Span{
		Kind: kind, Start: start, Context: c.context, Peer: int(c.partners[status.Source]), Tag: status.Tag, Bytes: int64(status.Size),
	})
}

func (t *tracer) sent(name string, c *Comm, to, tag int, src engine.Buffer, err error, start int64) {
	t.message(name, control.SpanSend, c, Status{to, tag, src.Size()}, err, start)
}

func (t *tracer) received(name string, c *Comm, status Status, err error, start int64) {
	t.message(name, control.SpanReceive, c, status, err, start)
}

// collective records a call that every rank of c counts as its sequence'th.
func (t *tracer) collective(name string, c *Comm, sequence, bytes int, start int64) {
	t.record(name, control.Span{
		Kind: control.SpanCollective, Start: start, Context: c.context, Peer: len(c.peers) + len(c.remote), Tag: sequence, Bytes: int64(bytes),
	})
}

// meter returns a link that counts its bytes under its transport's name.
func (t *tracer) meter(link transport.Link, name string) transport.Link {
	if t == nil || link == nil {
		return link
	}
	metered := meteredLink{link, t, name}
	if direct, ok := link.(transport.DirectLink); ok {
		return meteredDirectLink{direct, metered}
	}
	return metered
}

type meteredLink struct {
	transport.Link
	tracer *tracer
	name   string
}

func (l meteredLink) Send(header transport.Header, payload []byte, more bool) bool {
	taken := l.Link.Send(header, payload, more)
	if taken {
		l.count(len(payload))
	}
	return taken
}

func (l meteredLink) count(bytes int) {
	l.tracer.mutex.Lock()
	defer l.tracer.mutex.Unlock()
	l.tracer.part.Bytes[l.name] += int64(bytes)
}

type meteredDirectLink struct {
	transport.DirectLink
	metered meteredLink
}

func (l meteredDirectLink) Send(header transport.Header, payload []byte, more bool) bool {
	return l.metered.Send(header, payload, more)
}

func (l meteredDirectLink) Fetch(dst []byte, from transport.Region, ticket uint64) {
	l.metered.count(len(dst))
	l.DirectLink.Fetch(dst, from, ticket)
}
