package job

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/gorun-mpi/gorun/internal/control"
)

// outputWait is how long after its grace time an interrupted job waits for a reader that has stalled.
const outputWait = 2 * time.Second

// catchSignals passes gorun's signals on to the ranks.
func (j *job) catchSignals() {
	caught := make(chan os.Signal, 8)
	for _, wanted := range []os.Signal{
		syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT,
		syscall.SIGUSR1, syscall.SIGUSR2, syscall.SIGTSTP, syscall.SIGCONT,
	} {
		if wanted != syscall.SIGHUP || !signal.Ignored(wanted) { // nohup
			signal.Notify(caught, wanted)
		}
	}
	go func() {
		for received := range caught {
			switch received := received.(syscall.Signal); received {
			case syscall.SIGUSR1, syscall.SIGUSR2, syscall.SIGCONT:
				j.signalRanks(received)
			case syscall.SIGTSTP:
				j.signalRanks(syscall.SIGSTOP)
				_ = syscall.Kill(os.Getpid(), syscall.SIGSTOP)
			default:
				j.locked(func() { j.interrupt(received) })
			}
		}
	}()
}

func (j *job) signalRanks(signal syscall.Signal) {
	var calls []control.Pending
	j.locked(func() {
		for _, h := range j.reachable() {
			calls = append(calls, h.conn.Ask(&control.Signal{Signal: signal}))
		}
	})
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	for _, call := range calls {
		_, _ = control.Await[control.OK](ctx, call) // a silent host is for the heartbeats to find
	}
}

// interrupt ends the job with a signal. A second Ctrl-C cuts the grace time short; a second SIGTERM
// does not, since timeout(1) and schedulers send it both to gorun and to its group.
func (j *job) interrupt(signal syscall.Signal) {
	grace := j.SignalGrace
	if j.interrupted && signal == syscall.SIGINT {
		grace = 0
		j.stopAll(syscall.SIGKILL, grace)
	}
	j.interrupted = true
	j.end(&cause{text: "the job was ended by " + unix.SignalName(signal), status: 128 + int(signal)}, signal, grace)
	time.AfterFunc(grace+outputWait, j.abandon)
}
