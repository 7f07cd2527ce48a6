// Package job runs one job, from starting its agents to deciding its exit status.
// It is not part of the public API.
package job

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"github.com/gorun-mpi/gorun/internal/control"
	"github.com/gorun-mpi/gorun/launcher/placement"
	"github.com/gorun-mpi/gorun/launcher/reaper"
	"github.com/gorun-mpi/gorun/launcher/timeline"
)

type job struct {
	Spec
	*console
	secret   [32]byte
	began    time.Time
	timeline *timeline.Writer // nil without --trace

	ctx       context.Context // ends when the job begins to
	cancel    context.CancelFunc
	over      chan struct{} // closed when no rank is left
	abandoned context.Context
	abandon   context.CancelFunc // gives up on waiting for ranks, agents and output

	launching sync.Mutex // held while a world is placed and started, so that process ids come in order

	mutex       sync.Mutex // guards the rest, and the hosts, worlds and processes
	pool        *placement.Pool
	hosts       []*host
	worlds      []*world
	processes   []*process
	live        int
	cause       *cause // why the job is ending; nil while it is not
	setback     *cause // the first failure that did not end it
	failures    []*control.Failed
	finished    []int // processes whose Leave the others have yet to hear of
	notices     notices
	services    control.Directory
	surveys     map[uint64]*survey
	lastWave    uint64
	interrupted bool
}

// world is the ranks that start together.
type world struct {
	number    int
	first     int
	ranks     []*process
	programs  []Program
	published int
	settled   int              // ranks that have left or died
	joined    bool             // some rank has
	absent    *process         // the first rank to end without publishing
	spawn     *control.Message // the call that waits for this world to publish
	withdrawn bool             // its spawn has failed, so how its ranks end no longer matters
}

// process is one rank of one world.
type process struct {
	id, rank int
	world    *world
	host     *host
	place    placement.Rank

	stage   stage
	card    []byte
	call    control.Message // its Publish or Leave, while that waits
	aborted bool
	dead    string // why the job goes on without it
	exited  bool
}

type stage int

const (
	started stage = iota
	joined
	published
	leaving
	left // its Leave has returned
)

// Run runs a job and returns gorun's exit status.
func Run(spec Spec) int {
	j := &job{
		Spec: spec, began: time.Now(), over: make(chan struct{}), pool: spec.newPool(),
		notices: notices{}, services: control.Directory{}, surveys: map[uint64]*survey{},
	}
	j.ctx, j.cancel = context.WithCancel(context.Background())
	j.abandoned, j.abandon = context.WithCancel(context.Background())
	j.console = newConsole(func(err error) { j.failWith(fmt.Errorf("output was lost: %w", err)) })
	for number, listed := range spec.Hosts.Hosts {
		j.hosts = append(j.hosts, &host{Host: listed, number: number})
	}
	j.catchSignals()
	go func() { j.failWith(j.begin()) }()

	select {
	case <-j.over:
	case <-j.abandoned.Done():
	}
	j.finishHosts()
	return j.conclude()
}

func (j *job) begin() error {
	if err := reaper.Adopt(); err != nil { // in case the local agent is killed
		return err
	}
	if j.Adopted == 0 {
		_, _ = rand.Read(j.secret[:])
	} else if _, err := io.ReadFull(os.Stdin, j.secret[:]); err != nil {
		return fmt.Errorf("no secret came from the process to adopt: %w", err)
	}
	if j.Timeout > 0 {
		time.AfterFunc(j.Timeout, j.timeOut)
	}
	if j.TraceFile != "" {
		writer, err := timeline.Create(j.TraceFile, j.began)
		if err != nil {
			return fmt.Errorf("--trace: %w", err)
		}
		j.locked(func() { j.timeline = writer })
	}
	if err := j.launch(j.Programs, nil); err != nil {
		return err
	}
	go j.forwardInput()
	go j.serveStatus()
	go j.watchForDeadlock()
	return nil
}

func (j *job) locked(f func()) {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	f()
}

// conclude prints what remains to be said, once all output is in.
func (j *job) conclude() (status int) {
	j.locked(func() {
		status = j.exitStatus()
		for _, text := range j.notices.withheld() {
			j.say(text)
		}
		j.announceCause()
		if j.timeline == nil {
			return
		}
		summary, err := j.timeline.Close()
		if err != nil {
			summary, status = "--trace: "+err.Error(), max(status, 1)
		}
		j.say(summary)
	})
	j.flush(j.abandoned)
	return status
}

// String names a process as its user knows it.
func (p *process) String() string { return fmt.Sprintf("rank %d%s", p.rank, p.world) }

// String is what follows "rank 3" for the ranks of this world.
func (w *world) String() string {
	if w.number == 0 {
		return ""
	}
	return fmt.Sprintf(" of spawn %d", w.number)
}

func (p *process) answer(call control.Message, body any) { p.host.conn.Answer(call, body) }

func (p *process) tell(body any) { p.host.conn.Send(control.Message{Process: p.id, Body: body}) }

// gone reports whether a process can no longer send or receive.
func (p *process) gone() bool { return p.exited || p.dead != "" || p.stage == left }

// survived reports whether a process saw its world to the end.
func (p *process) survived() bool { return p.stage == left && p.dead == "" }
