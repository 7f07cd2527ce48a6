package core

import (
	"cmp"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/gorun-mpi/gorun/internal/control"
	"github.com/gorun-mpi/gorun/runtime/engine"
)

func (o observer) Snapshot() control.Snapshot {
	rt := o.rt
	state := rt.engine.Snapshot()
	snapshot := control.Snapshot{
		Activity: state.Activity,
		Sent:     state.Sent,
		Received: state.Received,
		Moving:   state.Moving,
		Threaded: rt.options.Threaded,
	}
	if rt.options.Threaded && !rt.info.InProcess {
		snapshot.Activity += rt.cpu.busySpells()
	}
	for _, w := range state.Waits {
		if state.Stalled && w.Kind != engine.ForTask {
			call, where := rt.inUsersWords(w)
			snapshot.Waits = append(snapshot.Waits, control.Wait{Call: call, Where: where, Peer: int(w.Peer), Deadline: w.Deadline})
		}
	}
	return snapshot
}

// inUsersWords gives such as "Recv(from 1, tag 7)", or for C "MPI_Waitall for Recv(from 1, tag 7)", and the user's line.
func (rt *Runtime) inUsersWords(w engine.Wait) (call, where string) {
	call = rt.describeWait(w)
	binding := rt.options.Binding
	if w.Where != "" || binding == nil {
		return call, cmp.Or(w.Where, userLine(w.Callers))
	}
	switch name := binding.Call(w.Callers); {
	case name == "":
		return call, ""
	case strings.HasPrefix("MPI_"+call, strings.TrimSuffix(name, "_c")):
		return "MPI_" + call, binding.Line()
	default:
		return name + " for " + call, binding.Line()
	}
}

func (rt *Runtime) describeWait(w engine.Wait) string {
	switch {
	case w.Kind == engine.ForFlush:
		return "the end of the job"
	case w.Envelope.Context&1 == 1:
		return rt.describeCollective(w.Envelope)
	case w.Kind == engine.ForSend:
		return describeCall("Send", rt.rankIn(w), int(w.Envelope.Tag))
	case w.Kind == engine.ForProbe:
		return describeCall("Probe", int(w.Envelope.Source), int(w.Envelope.Tag))
	}
	return describeCall("Recv", int(w.Envelope.Source), int(w.Envelope.Tag))
}

// rankIn returns the rank that a send was addressed to.
func (rt *Runtime) rankIn(w engine.Wait) int {
	if c := rt.commOf(w.Envelope.Context); c != nil {
		return slices.Index(c.partners, w.Peer)
	}
	return int(w.Peer)
}

// userLine returns the innermost place on a stack that is the program's own.
func userLine(callers []uintptr) string {
	const module = "github.com/gorun-mpi/gorun/"
	ours := []string{module + "runtime/", module + "collectives", module + "gpu.", "runtime.", "_cgoexp"}
	frames := runtime.CallersFrames(callers)
	for more := len(callers) > 0; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		library := slices.ContainsFunc(ours, func(prefix string) bool { return strings.HasPrefix(frame.Function, prefix) })
		if !library || strings.HasSuffix(frame.File, "_test.go") {
			return fmt.Sprintf("%s:%d", filepath.Base(frame.File), frame.Line)
		}
	}
	return ""
}

// cpuMeter tells a rank in which one thread waits while another computes from one that is stuck.
type cpuMeter struct {
	used   time.Duration
	when   time.Time
	spells uint64
}

// busySpells counts the intervals between its calls in which the process was at work.
func (m *cpuMeter) busySpells() uint64 {
	var usage unix.Rusage
	if unix.Getrusage(unix.RUSAGE_SELF, &usage) != nil {
		return m.spells
	}
	used, now := time.Duration(usage.Utime.Nano()+usage.Stime.Nano()), time.Now()
	if used-m.used > max(now.Sub(m.when)/50, 5*time.Millisecond) {
		m.spells++
	}
	m.used, m.when = used, now
	return m.spells
}
