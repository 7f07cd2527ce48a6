package job

import (
	"fmt"
	"slices"
	"strings"
	"syscall"

	"github.com/gorun-mpi/gorun/internal/control"
)

// This file decides what the end of a rank or a host means for the job.

func (j *job) abort(p *process, call *control.Abort) {
	p.aborted = true
	text := call.Reason
	if text == "" {
		text = fmt.Sprintf("aborted the job with code %d", call.Code)
	}
	if !strings.HasPrefix(text, "rank ") {
		text = fmt.Sprintf("%v on %s: %s", p, p.host.Name, text)
	}
	why := &cause{text: text, status: control.ExitStatus(call.Code), hearsay: true}
	if p.world.spawn != nil || p.world.withdrawn {
		j.withdraw(p.world, why)
	} else {
		j.fail(why)
	}
}

func (j *job) exited(p *process, how *control.Exited) {
	if p.exited {
		return
	}
	j.retire(p)
	defer j.checkOver()
	why := &cause{text: fmt.Sprintf("%v on %s %s", p, p.host.Name, describeExit(p, how)), status: max(how.Code, 1)}
	switch {
	case p.aborted, p.dead != "", p.world.withdrawn:
	case j.cause != nil:
		if j.cause.hearsay && !j.cause.announced && !how.Prompted && how.Code != 0 && p.stage != left {
			j.cause = why
		}
	case p.stage == left:
		if how.Code != 0 { // the others need nothing more from it, and may be saving their results
			j.noteSetback(why)
		}
	case p.stage == started && how.Code == 0 && p.world.spawn == nil:
		if p.world.absent == nil {
			p.world.absent = p
		}
		j.checkAssembly(p.world)
	case how.Code == 0 && len(j.processes) == 1: // as without a launcher, no one is left waiting
	default:
		j.died([]*process{p}, why)
	}
}

func (j *job) retire(p *process) {
	p.exited = true
	j.live--
	j.pool.Release(p.place)
}

func describeExit(p *process, how *control.Exited) string {
	switch {
	case how.Signal == syscall.SIGKILL:
		return "was killed by SIGKILL; if no one sent that, it ran out of memory"
	case how.Signal != 0:
		return "was killed by " + how.Cause
	case how.Cause != "":
		return "could not start: " + how.Cause
	case how.Code != 0:
		return fmt.Sprintf("exited with status %d", how.Code)
	case p.stage == started:
		return "exited without joining the job"
	}
	return "exited without finishing: it did not call MPI_Finalize or return from mpi.Main"
}

func (j *job) dropped(p *process) {
	if j.cause == nil && !p.gone() && len(j.processes) > 1 {
		text := fmt.Sprintf("%v on %s dropped out of the job without finishing, though it or a script around it runs on", p, p.host.Name)
		j.died([]*process{p}, &cause{text: text, status: 1})
	}
}

// checkAssembly ends a job in which some ranks wait to meet one that will never come.
// If none joins, the job is of a program such as hostname, and that is no fault.
func (j *job) checkAssembly(w *world) {
	if p := w.absent; p != nil && w.joined {
		j.fail(&cause{text: fmt.Sprintf("%v on %s exited without joining the job, and other ranks wait for it", p, p.host.Name), status: 1})
	}
}

func (j *job) noteSetback(why *cause) {
	if j.setback == nil {
		j.setback = why
		j.say(why.text)
	}
}

func (j *job) hostLost(h *host, why string) {
	var ranks, needed []*process
	for _, p := range j.processes {
		if p.host == h && !p.exited {
			if ranks = append(ranks, p); !p.gone() && !p.world.withdrawn {
				needed = append(needed, p)
			}
			j.retire(p)
		}
	}
	if len(ranks) == 0 {
		if len(j.processes) > 0 { // before that, the launch itself fails
			j.say(fmt.Sprintf("warning: lost %s, where no rank was running: %s", h.Name, why))
		}
		return
	}
	loss := &cause{text: fmt.Sprintf("lost %s, with %s: %s", h.Name, nameRanks(ranks), why), status: 1}
	switch {
	case j.cause != nil && j.cause.hearsay && !j.cause.announced:
		j.cause = loss
	case j.cause != nil:
	case len(needed) == 0:
		j.noteSetback(loss)
	default:
		j.died(needed, loss)
	}
	j.checkOver()
}

// died deals with ranks that have gone while their worlds needed them.
func (j *job) died(ranks []*process, why *cause) {
	failure := &control.Failed{Cause: why.text}
	for _, p := range ranks {
		w := p.world
		switch {
		case w.spawn != nil || w.withdrawn:
			j.withdraw(w, why)
			continue
		case !j.Settings.Survive, j.live == 0 && !slices.ContainsFunc(j.processes, (*process).survived):
			j.fail(why)
			return
		case !w.assembled() && w.joined:
			why.text += "\nThe job had not finished starting, so it cannot go on."
			j.fail(why)
			return
		case !w.assembled(): // not a parallel program, so nothing can make up for it
			w.absent = p
			if j.setback == nil {
				j.setback = why
			}
		}
		p.dead = why.text
		failure.Processes = append(failure.Processes, p.id)
	}
	if len(failure.Processes) == 0 {
		return
	}
	j.say(why.text + "; the job goes on")
	j.failures = append(j.failures, failure)
	j.tellRanks(failure)
	for _, id := range failure.Processes {
		if p := j.processes[id]; p.stage != leaving {
			j.settle(p.world)
		}
	}
}

// withdraw ends a world that could not assemble, and tells the rank that asked for it.
func (j *job) withdraw(w *world, why *cause) {
	if w.withdrawn {
		return
	}
	j.processes[w.spawn.Process].answer(*w.spawn, &control.Refusal{Text: why.text, Status: why.status})
	w.spawn, w.withdrawn = nil, true
	for _, h := range j.reachable() {
		h.conn.Tell(&control.Stop{Signal: syscall.SIGTERM, Grace: j.FailureGrace, First: w.first, Count: len(w.ranks)})
	}
}
