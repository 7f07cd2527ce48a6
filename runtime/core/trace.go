package core

import (
	"cmp"
	"runtime"
	"slices"
	"strings"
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
	binding  Binding
	began    time.Time
	timer    *time.Timer
	sending  sync.Mutex // held from taking a part until the launcher has it, so parts stay in order

	mutex sync.Mutex
	part  control.Trace
}

func newTracer(job bootstrap.Job, binding Binding) *tracer {
	launcher, ok := job.(bootstrap.Tracer)
	if !ok || !job.Info().Settings.Trace {
		return nil
	}
	t := &tracer{launcher: launcher, binding: binding, began: time.Now(), part: control.Trace{Bytes: map[string]int64{}}}
	t.timer = time.AfterFunc(traceEvery, t.send)
	return t
}

// untraced is the time that a nil tracer tells.
const untraced = 0

// now is the wall clock, kept from jumping. Without a tracer it costs one branch.
func (t *tracer) now() int64 {
	if t == nil {
		return untraced
	}
	return t.clock()
}

func (t *tracer) clock() int64 { return t.began.UnixNano() + int64(time.Since(t.began)) }

// record adds a call that has just ended.
func (t *tracer) record(name string, span control.Span) {
	span.End = t.clock()
	name = t.usersName(name)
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

// usersName returns the C call that is being served, if there is one. What follows a space is kept.
func (t *tracer) usersName(name string) string {
	if t.binding == nil {
		return name
	}
	var callers [16]uintptr
	call := t.binding.Call(callers[:runtime.Callers(4, callers[:])])
	if _, detail, ok := strings.Cut(name, " "); ok && call != "" {
		return call + " " + detail
	}
	return cmp.Or(call, name)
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

// traceCall records a call that moved no message of its own.
func (c *Comm) traceCall(name string, kind control.SpanKind, start int64) {
	c.rt.tracer.record(name, control.Span{Kind: kind, Start: start, Peer: -1})
}

// traceMessage records one end of a message; status.Source is the other. A call that failed has none.
func (c *Comm) traceMessage(name string, kind control.SpanKind, start int64, status Status, err error) {
	if err != nil || uint(status.Source) >= uint(len(c.partners)) {
		c.traceCall(name, control.SpanOther, start)
		return
	}
	c.rt.tracer.record(name, control.Span{
		Kind: kind, Start: start, Context: c.context, Peer: int(c.partners[status.Source]), Tag: status.Tag, Bytes: int64(status.Size),
	})
}

// traceCollective records the collective that is ending, under the number that all ranks give it.
func (c *Comm) traceCollective() {
	s := &c.collective
	c.rt.tracer.record(s.messenger.call.Kind.String(), control.Span{
		Kind: control.SpanCollective, Start: s.began, Context: c.context,
		Peer: len(c.peers), Tag: int(s.account.own.Calls), Bytes: int64(s.messenger.call.Bytes),
	})
}

func (r Request) now() int64 {
	if r.comm == nil {
		return untraced
	}
	return r.comm.rt.tracer.now()
}

// trace records the call that collects a request. A send's message has been recorded at its start.
func (r Request) trace(name string, start int64, status engine.Status, err error) {
	switch r.kind {
	case recvRequest:
		r.comm.traceMessage(name, control.SpanReceive, start, statusOf(status), err)
	case sendRequest, otherRequest:
		r.comm.traceCall(name, control.SpanOther, start)
	}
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
