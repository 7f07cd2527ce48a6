package job

import (
	"fmt"
	"slices"
	"syscall"
	"time"

	"github.com/gorun-mpi/gorun/internal/control"
)

const (
	// causeDelay lets a rank's last words, such as a traceback, come before gorun's.
	causeDelay = time.Second

	// killWait is how long a rank may take to die of SIGKILL.
	killWait = 10 * time.Second

	statusTimeout = 124 // as timeout(1) has it
)

// cause is a reason for a job to fail.
type cause struct {
	text   string
	status int

	// hearsay marks an abort, which may only be a rank's answer to a death that gorun has yet to hear of.
	hearsay   bool
	announced bool
}

func (j *job) failWith(err error) {
	if err != nil {
		refusal := control.AsRefusal(err)
		j.locked(func() { j.fail(&cause{text: refusal.Text, status: refusal.Status}) })
	}
}

func (j *job) fail(why *cause) { j.end(why, syscall.SIGTERM, j.FailureGrace) }

// end stops every rank. The first cause is the one that counts.
func (j *job) end(why *cause, signal syscall.Signal, grace time.Duration) {
	if j.cause != nil {
		return
	}
	j.cause = why
	j.cancel()
	j.stopAll(signal, grace)
	j.checkOver()
	time.AfterFunc(causeDelay, func() { j.locked(j.announceCause) })
	time.AfterFunc(grace+killWait, func() {
		j.locked(func() {
			if j.live > 0 {
				stuck := slices.DeleteFunc(slices.Clone(j.processes), func(p *process) bool { return p.exited })
				j.say("gave up waiting for " + nameRanks(stuck) + " to die of SIGKILL")
				j.abandon()
			}
		})
	})
}

func (j *job) stopAll(signal syscall.Signal, grace time.Duration) {
	for _, h := range j.reachable() {
		h.conn.Tell(&control.Stop{Signal: signal, Grace: grace})
	}
}

func (j *job) announceCause() {
	if j.cause != nil && !j.cause.announced {
		j.cause.announced = true
		j.say(j.cause.text)
	}
}

func (j *job) checkOver() {
	select {
	case <-j.over:
	default:
		if j.live == 0 {
			j.cancel()
			close(j.over)
		}
	}
}

// exitStatus is 0 for a job that lost ranks only if it was told to go on, and the survivors then finished.
func (j *job) exitStatus() int {
	if j.cause != nil {
		return j.cause.status
	}
	if j.setback != nil {
		return j.setback.status
	}
	if len(j.failures) > 0 && !slices.ContainsFunc(j.processes, (*process).survived) {
		return 1
	}
	return 0
}

func (j *job) timeOut() {
	text := fmt.Sprintf("the job has reached its --timeout of %v", j.Timeout)
	if picture := j.picture(j.surveyAll()); picture != "" {
		text += "\n" + picture
	}
	j.locked(func() {
		if j.ctx.Err() == nil {
			j.end(&cause{text: text, status: statusTimeout}, syscall.SIGTERM, j.SignalGrace)
			j.announceCause()
		}
	})
}
