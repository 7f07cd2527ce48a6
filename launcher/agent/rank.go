package agent

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/gorun-mpi/gorun/internal/control"
	"github.com/gorun-mpi/gorun/launcher/program"
	"github.com/gorun-mpi/gorun/launcher/reaper"
)

// linger is how long what the ranks leave behind, such as a tee, has to end by itself.
const linger = 250 * time.Millisecond

// rank is one process of the job. The program that joins may be a descendant of it.
type rank struct {
	command
	id      int
	plan    *control.Prepare
	welcome control.Welcome
	cpus    []int // nil unless it is bound

	pid    int // also its process group; 0 if it was adopted or could not start
	exited bool
	sent   []syscall.Signal // what Stop has sent it

	line          *control.Conn // nil before it joins and after it hangs up
	joinedPID     int
	left, aborted bool
}

func (a *agent) start(first int) {
	for _, r := range a.prepared[first] {
		a.ranks[r.id] = r
		var err error
		if r.plan.Adopted != 0 {
			err = a.adopt()
		} else {
			err = a.run(r)
		}
		if err != nil {
			refusal := control.AsRefusal(err)
			a.ended(r, control.Exited{Code: refusal.Status, Cause: refusal.Text})
		}
		r.command = command{}
	}
	delete(a.prepared, first)
}

func (a *agent) run(r *rank) error {
	stdin, stdinErr := a.openInput(r)
	stdout, stdoutErr := a.openOutput(r, false)
	stderr, stderrErr := a.openOutput(r, true)
	defer stdin.Close()
	defer stdout.Close()
	defer stderr.Close()
	if err := errors.Join(stdinErr, stdoutErr, stderrErr); err != nil {
		return err
	}
	attributes := &syscall.ProcAttr{
		Dir: r.dir, Env: r.env, Files: []uintptr{stdin.Fd(), stdout.Fd(), stderr.Fd()}, Sys: reaper.Dependent(),
	}
	return onCPUs(r.cpus, func() error {
		pid, err := syscall.ForkExec(r.args[0], r.args, attributes)
		if err != nil {
			return program.CannotRun(r.args[0], err)
		}
		r.pid, a.running[pid] = pid, r
		return nil
	})
}

func (a *agent) openInput(r *rank) (theirs *os.File, err error) {
	if r.id != r.plan.Stdin {
		return os.Open(os.DevNull)
	}
	theirs, a.stdin, err = os.Pipe()
	return theirs, err
}

func (a *agent) reap() {
	if len(a.ranks) == 0 && a.finish == nil {
		return // the only children so far probe devices, and are waited for there
	}
	childrenLeft := reaper.Reap(func(pid int, status syscall.WaitStatus) {
		if r, ok := a.running[pid]; ok {
			delete(a.running, pid)
			a.ended(r, describe(r, status))
		}
	})
	if !childrenLeft {
		a.completeFinish()
	}
}

func describe(r *rank, status syscall.WaitStatus) control.Exited {
	if !status.Signaled() {
		return control.Exited{Code: status.ExitStatus(), Prompted: len(r.sent) > 0}
	}
	signal := status.Signal()
	return control.Exited{
		Code: 128 + int(signal), Signal: signal, Cause: fmt.Sprintf("%s (%v)", unix.SignalName(signal), signal),
		Prompted: slices.Contains(r.sent, signal),
	}
}

func (a *agent) ended(r *rank, how control.Exited) {
	if !r.exited {
		r.exited, how.Process = true, r.id
		a.gorun.Tell(&how)
	}
}

// signal reaches a rank's whole process group. Until the rank is reaped, that number cannot be reused.
func (r *rank) signal(signal syscall.Signal) {
	if r.pid == 0 || r.exited {
		return
	}
	if group, err := syscall.Getpgid(r.pid); err == nil && group != r.pid {
		_ = syscall.Kill(r.pid, signal)
	}
	_ = syscall.Kill(-r.pid, signal)
}

func (a *agent) signalRanks(signal syscall.Signal) {
	for _, r := range a.running {
		r.signal(signal)
	}
}

func (a *agent) stop(order *control.Stop) {
	a.reap() // so that a rank which has died already does not seem to have been told to
	everyone := order.Count == 0
	if everyone {
		a.killAt = time.Now().Add(order.Grace)
		a.after(order.Grace, a.completeFinish)
	} else {
		delete(a.prepared, order.First)
	}
	send := func(signal syscall.Signal) {
		for id, r := range a.ranks {
			switch {
			case r.exited, !everyone && (id < order.First || id >= order.First+order.Count):
			case r.plan.Adopted != 0: // it ends itself when the agent hangs up, after the last output
				a.ended(r, control.Exited{Prompted: true})
			case signal == syscall.SIGKILL || !r.aborted: // one that has aborted is flushing its output
				r.sent = append(r.sent, signal)
				r.signal(signal)
				r.signal(syscall.SIGCONT)
			}
		}
	}
	send(order.Signal)
	a.after(order.Grace, func() { send(syscall.SIGKILL) })
}

// beginFinish waits for what the ranks have left behind. Behind a shell that a signal has ended,
// that is the real program, which is owed the rest of its grace time.
func (a *agent) beginFinish(call control.Message) {
	a.finish = &call
	a.after(max(linger, time.Until(a.killAt)), a.completeFinish)
	a.reap()
}

func (a *agent) completeFinish() {
	if a.finish == nil || a.swept.Err() != nil {
		return
	}
	reaper.KillDescendants()
	a.setSwept()
	go func(call control.Message) {
		a.pumps.Wait()
		a.gorun.Answer(call, &control.OK{})
	}(*a.finish)
}
