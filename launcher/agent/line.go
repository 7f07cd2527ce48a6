package agent

import (
	"errors"
	"fmt"
	"net"
	"syscall"
	"time"

	"github.com/gorun-mpi/gorun/internal/control"
)

// exitWait is how long a rank's exit status, which says more, may trail the end of its line.
const exitWait = 400 * time.Millisecond

func (a *agent) accept() {
	for {
		socket, err := control.Accept(a.listener)
		if err != nil {
			if !errors.Is(err, net.ErrClosed) {
				a.gorun.Tell(control.AsRefusal(fmt.Errorf("no more ranks can join: %w", err)))
			}
			return
		}
		if control.SendMemory(socket, a.memory) != nil {
			socket.Close()
			continue
		}
		go a.serveLine(socket)
	}
}

func (a *agent) adopt() error {
	file := inherit(control.AdoptedLine)
	defer file.Close()
	socket, err := net.FileConn(file)
	if err == nil {
		go a.serveLine(socket)
	}
	return err
}

// serveLine passes what a rank says on to gorun.
func (a *agent) serveLine(socket net.Conn) {
	defer socket.Close()
	line := control.NewConn(socket)
	var r *rank // touched only in events
	for {
		message, err := line.Receive()
		if err != nil {
			a.post(func() { a.hungUp(r) })
			return
		}
		a.post(func() {
			if r != nil {
				a.passUp(r, message)
			} else {
				r = a.admit(line, message)
			}
		})
	}
}

// admit answers a process's first call, and returns the rank that it has become, if any.
func (a *agent) admit(line *control.Conn, call control.Message) *rank {
	refuse := func(format string, args ...any) *rank {
		line.Answer(call, control.AsRefusal(fmt.Errorf(format, args...)))
		return nil
	}
	join, ok := call.Body.(*control.Join)
	if !ok || join.Protocol != control.Protocol {
		return refuse("this program and the gorun that started it are of different versions; rebuild one of them")
	}
	r, ok := a.ranks[join.Process]
	switch {
	case !ok || join.PID <= 0:
		return refuse("gorun has no process %d on this host", join.Process)
	case r.joinedPID == join.PID:
		return refuse("rank %d has joined its job once already; a program calls mpi.Main or MPI_Init only once", r.welcome.Rank)
	case r.joinedPID != 0 && syscall.Kill(r.joinedPID, 0) == nil:
		line.Answer(call, &control.Welcome{Taken: true})
		return nil
	case r.joinedPID != 0:
		return refuse("rank %d has joined its job once already; start each parallel program with a gorun of its own", r.welcome.Rank)
	case r.exited:
		return refuse("rank %d ended before this program joined; a script that gorun starts must wait for the program", r.welcome.Rank)
	}
	r.line, r.joinedPID = line, join.PID
	a.passUp(r, control.Message{Body: join})
	line.Answer(call, &r.welcome)
	return r
}

func (a *agent) passUp(r *rank, message control.Message) {
	switch message.Body.(type) {
	case *control.Leave:
		r.left = true
	case *control.Abort:
		r.aborted = true
	}
	message.Process = r.id
	a.gorun.Send(message)
}

func (a *agent) passDown(message control.Message) {
	to := message.Process
	message.Process = control.Direct
	if r, ok := a.ranks[to]; ok && r.line != nil {
		r.line.Send(message)
	} else if to == control.EveryRank {
		for _, r := range a.ranks {
			if r.line != nil && !r.left {
				r.line.Send(message)
			}
		}
	}
}

func (a *agent) hungUp(r *rank) {
	if r == nil {
		return
	}
	r.line = nil
	switch {
	case r.plan.Adopted != 0:
		a.ended(r, control.Exited{})
	case !r.left && !r.aborted:
		a.after(exitWait, func() {
			if a.reap(); !r.exited {
				a.gorun.Tell(&control.Dropped{Process: r.id})
			}
		})
	}
}
