package timeline

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

const operationsShown = 8

type totals struct {
	calls    map[string]int64
	time     map[string]int64
	bytes    map[string]int64 // by transport
	waitedOn map[int]int64    // by the process that came late
	messages int64
}

func newTotals() totals {
	return totals{calls: map[string]int64{}, time: map[string]int64{}, bytes: map[string]int64{}, waitedOn: map[int]int64{}}
}

func (t *totals) addCall(name string, call span) {
	t.calls[name]++
	t.time[name] += call.end - call.start
}

// addWaits charges the last of some ranks to arrive with the time that the others had spent in their calls by then.
func (t *totals) addWaits(calls ...span) {
	if len(calls) == 0 {
		return
	}
	last := slices.MaxFunc(calls, func(a, b span) int { return cmp.Compare(a.ready, b.ready) })
	for _, call := range calls {
		if call.process != last.process && call.end > last.ready {
			t.waitedOn[last.process] += last.ready - call.ready
		}
	}
}

func largestFirst[Key cmp.Ordered](amounts map[Key]int64) []Key {
	return slices.SortedFunc(maps.Keys(amounts), func(a, b Key) int {
		return cmp.Or(cmp.Compare(amounts[b], amounts[a]), cmp.Compare(a, b))
	})
}

func (w *Writer) summary() string {
	t := w.totals
	if len(t.calls) == 0 {
		return "wrote " + w.file.Name() + ", which is empty: no rank reported a call"
	}
	lines := []string{"wrote " + w.file.Name() + ", which ui.perfetto.dev opens. Times are summed over the ranks."}
	operations := largestFirst(t.time)
	for _, name := range operations[:min(len(operations), operationsShown)] {
		lines = append(lines, fmt.Sprintf("%-20s %10v in %d calls", name, round(t.time[name]), t.calls[name]))
	}
	for _, transport := range largestFirst(t.bytes) {
		lines = append(lines, fmt.Sprintf("%d bytes went over %s links", t.bytes[transport], transport))
	}
	if late := largestFirst(t.waitedOn); len(late) > 0 {
		lines = append(lines, fmt.Sprintf("The others waited longest for %s: %v", w.tracks[late[0]].name, round(t.waitedOn[late[0]])))
	}
	if w.matcher.overflowed() {
		lines = append(lines, fmt.Sprintf("Over %d calls were unmatched at once, so later arrows and waits are missing.", maxUnmatched))
	}
	return strings.Join(lines, "\n")
}

// round keeps three or four digits.
func round(nanoseconds int64) time.Duration {
	unit := int64(1)
	for nanoseconds/unit >= 10_000 {
		unit *= 10
	}
	return time.Duration(nanoseconds).Round(time.Duration(unit))
}
