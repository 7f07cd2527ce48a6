// Package agent runs the ranks of one host for gorun. It is not part of the public API.
//
// An agent is a process of its own even on gorun's host, so that something outlives a gorun that is
// killed, and ends whatever the ranks have started.
package agent

import (
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"os/signal"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/gorun-mpi/gorun/internal/control"
	"github.com/gorun-mpi/gorun/launcher/placement"
	"github.com/gorun-mpi/gorun/launcher/reaper"
)

// agent belongs to the goroutine in Serve. Others post to it.
type agent struct {
	gorun     *control.Conn
	events    chan func()
	lose      context.CancelFunc // gorun has gone
	suspended atomic.Bool        // gorun has said that it will be silent

	cpus     int
	listener *net.UnixListener
	memory   *os.File
	ancestor int

	prepared map[int][]*rank // by their world's first process
	ranks    map[int]*rank   // by process
	running  map[int]*rank   // by pid
	stdin    *os.File
	shipment *shipment

	pumps    sync.WaitGroup
	swept    context.Context // no process is left to write output
	setSwept context.CancelFunc
	killAt   time.Time // when the grace time of an ending job runs out
	finish   *control.Message
}

// Serve obeys the gorun at the other end of a stream, until that ends. It leaves no process behind.
func Serve(stream io.ReadWriter) error {
	if err := reaper.Adopt(); err != nil {
		return err
	}
	lost, lose := context.WithCancel(context.Background())
	defer lose()
	a := &agent{
		gorun: control.NewConn(stream), events: make(chan func(), 4096), lose: lose,
		cpus: placement.UsableCPUs(), ancestor: os.Getpid(),
		prepared: map[int][]*rank{}, ranks: map[int]*rank{}, running: map[int]*rank{},
	}
	a.swept, a.setSwept = context.WithCancel(context.Background())
	defer a.close()

	childEnded, signals := make(chan os.Signal, 1), make(chan os.Signal, 1)
	signal.Notify(childEnded, syscall.SIGCHLD)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
	go a.receive()
	for {
		select {
		case event := <-a.events:
			event()
		case <-childEnded:
			a.reap()
		case caught := <-signals:
			if caught := caught.(syscall.Signal); caught != syscall.SIGPIPE {
				a.gorun.Tell(&control.Refusal{Text: "gorun's agent got " + unix.SignalName(caught), Status: 128 + int(caught)})
			}
		case <-lost.Done():
			return nil
		}
	}
}

func (a *agent) close() {
	a.signalRanks(syscall.SIGKILL)
	reaper.KillDescendants()
	if a.listener != nil {
		a.listener.Close()
	}
}

func (a *agent) post(event func()) { a.events <- event }

func (a *agent) after(delay time.Duration, event func()) {
	time.AfterFunc(delay, func() { a.post(event) })
}

func (a *agent) receive() {
	defer a.lose()
	for {
		message, err := a.gorun.Receive()
		if err != nil {
			return
		}
		switch body := message.Body.(type) {
		case *control.Heartbeat:
		case *control.Ping:
			a.gorun.Answer(message, &control.Pong{CPUs: a.cpus, Clock: time.Now().UnixNano()})
			if body.KeepAlive {
				go a.gorun.KeepAlive(a.heardNothing)
			}
		default:
			a.post(func() { a.obey(message) })
		}
	}
}

func (a *agent) heardNothing() {
	if !a.suspended.Load() {
		a.lose()
	}
}

func (a *agent) obey(message control.Message) {
	if message.Process != control.Direct {
		a.passDown(message)
		return
	}
	switch body := message.Body.(type) {
	case *control.Discover:
		go func() { a.answer(message)(discover(body)) }()
	case *control.Prepare:
		a.answer(message)(a.prepare(body))
	case *control.Ship:
		a.answer(message)(&control.OK{}, a.keep(body))
	case *control.Start:
		a.start(body.First)
	case *control.Input:
		go func(stdin *os.File) { a.answer(message)(&control.OK{}, feed(stdin, body.Bytes)) }(a.stdin)
	case *control.Signal:
		a.suspended.Store(body.Signal == syscall.SIGSTOP)
		a.signalRanks(body.Signal)
		a.gorun.Answer(message, &control.OK{})
	case *control.Stop:
		a.stop(body)
	case *control.Finish:
		a.beginFinish(message)
	default:
		a.answer(message)(nil, fmt.Errorf("unexpected control message %T", body))
	}
}

// answer returns the function that replies to a call with a result, or else with an error.
func (a *agent) answer(call control.Message) func(result any, err error) {
	return func(result any, err error) {
		if err != nil {
			result = control.AsRefusal(err)
		}
		a.gorun.Answer(call, result)
	}
}

func feed(stdin *os.File, piece []byte) error {
	if len(piece) == 0 {
		return stdin.Close()
	}
	_, err := stdin.Write(piece)
	return err
}
