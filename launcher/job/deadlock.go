package job

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/gorun-mpi/gorun/internal/control"
)

const (
	watchEvery = 500 * time.Millisecond

	// Two equal waves prove that ranks which cannot wake themselves are stuck. Others get longer.
	wavesForProof, wavesForSuspicion = 2, 6

	// restAfterReport keeps a job that stays stuck from being surveyed all the time.
	restAfterReport = 3 * time.Second
)

// watchForDeadlock looks for a job in which no rank can move. One rank that moves disproves that,
// so it asks only the last such witness, and all the ranks only when that one stands still.
func (j *job) watchForDeadlock() {
	var witness *process
	var last wave
	var equalWaves int
	reported := map[string]bool{}
	for j.pause(watchEvery) {
		if witness != nil {
			seen := j.survey(witness)
			if j.moves(witness, seen, last) {
				last, equalWaves = seen, 0
				continue
			}
		}
		now := j.surveyAll()
		witness = j.findMover(now, last)
		if last = now; witness != nil {
			equalWaves = 0
			continue
		}
		equalWaves++
		switch stuck := j.judge(now); {
		case stuck.inFlight || stuck.waits == "":
			equalWaves = 0
		case stuck.doubt == "" && equalWaves >= wavesForProof:
			j.endDeadlocked(now)
		case equalWaves < wavesForSuspicion:
		case j.AbortOnDeadlock:
			j.endDeadlocked(now)
		default:
			if !reported[stuck.waits] {
				reported[stuck.waits] = true
				j.say(j.describeDeadlock(now) + "\n" + stuck.doubt + ", so the job keeps running. `--on-deadlock abort` would end it.")
			}
			j.pause(restAfterReport)
		}
	}
}

// pause sleeps, and reports whether the job is still running.
func (j *job) pause(length time.Duration) bool {
	select {
	case <-time.After(length):
		return true
	case <-j.ctx.Done():
		return false
	}
}

func (j *job) findMover(now, before wave) *process {
	var all []*process
	j.locked(func() { all = slices.Clone(j.processes) })
	if i := slices.IndexFunc(all, func(p *process) bool { return j.moves(p, now, before) }); i >= 0 {
		return all[i]
	}
	return nil
}

// moves reports whether a process may get on by itself, or has done so since it was last seen.
func (j *job) moves(p *process, now, before wave) bool {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	if p.gone() {
		return false
	}
	is, was := now[p.id], before[p.id]
	switch {
	case is == nil, is.Moving, len(is.Waits) == 0 && p.stage != leaving:
		return true
	case slices.ContainsFunc(is.Waits, func(wait control.Wait) bool { return wait.Deadline }):
		return true
	}
	return was != nil && (is.Activity != was.Activity || is.Sent != was.Sent || is.Received != was.Received)
}

// standstill describes a job in which no rank moves.
type standstill struct {
	inFlight bool
	doubt    string // why the job might yet move; empty if it cannot
	waits    string // who waits where, without the arguments, which a loop may change each time
}

func (j *job) judge(now wave) (stuck standstill) {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	var sent, received uint64
	var waits strings.Builder
	for _, p := range j.processes {
		snapshot := now[p.id]
		if snapshot == nil || p.gone() {
			continue
		}
		sent, received = sent+snapshot.Sent, received+snapshot.Received
		if p.stage == leaving {
			continue
		}
		if snapshot.Threaded {
			stuck.doubt = "A timer or another thread may yet send"
		}
		for _, wait := range snapshot.Waits {
			call, _, _ := strings.Cut(wait.Call, "(")
			fmt.Fprintln(&waits, p.id, call, wait.Where)
		}
	}
	stuck.waits = waits.String()
	if slices.ContainsFunc(j.processes, func(p *process) bool { return p.gone() && !p.world.withdrawn }) {
		stuck.doubt = "Some ranks have gone, and with them the count of messages on their way"
	} else {
		stuck.inFlight = sent != received
	}
	return stuck
}

func (j *job) describeDeadlock(now wave) string {
	return "deadlock: every rank is waiting for another\n" + j.picture(now)
}

func (j *job) endDeadlocked(now wave) {
	text := j.describeDeadlock(now)
	j.locked(func() {
		if j.ctx.Err() == nil {
			j.fail(&cause{text: text, status: 1})
		}
	})
}
