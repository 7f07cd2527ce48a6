package core

import (
	"fmt"
	"slices"

	"github.com/gorun-mpi/gorun/runtime/engine"
)

// reportUnreceived tells the user of messages that were sent to this rank in vain.
func (rt *Runtime) reportUnreceived() {
	lost := slices.DeleteFunc(rt.engine.Unreceived(), func(s engine.Unmatched) bool { return s.Context&1 == 1 })
	if len(lost) == 0 {
		return
	}
	text := fmt.Sprintf("warning: rank %d never received a message from rank %d with tag %d (%d bytes)",
		rt.id, lost[0].Source, lost[0].Tag, lost[0].Size)
	if len(lost) > 1 {
		text += fmt.Sprintf(", nor %d more", len(lost)-1)
	}
	rt.job.Notice(text)
}

// reportForgotten tells a Go program of requests whose data and errors it may have missed.
// Other languages' libraries drop requests as a matter of course.
func (rt *Runtime) reportForgotten() {
	if rt.options.Binding != nil {
		return
	}
	forgotten := slices.DeleteFunc(rt.engine.Forgotten(), func(w engine.Wait) bool { return w.Envelope.Context&1 == 1 })
	if len(forgotten) == 0 {
		return
	}
	text := fmt.Sprintf("warning: rank %d finished without a Wait for %d of its requests", rt.id, len(forgotten))
	if i := slices.IndexFunc(forgotten, func(w engine.Wait) bool { return w.Envelope.Context != 0 }); i >= 0 {
		text += ": " + rt.describeWait(forgotten[i])
		if len(forgotten) > 1 {
			text += " and others"
		}
	}
	rt.job.Notice(text)
}
