// Package bootstrap connects a process to its job: through gorun's agent, through another
// launcher's PMI, or to nothing. It is not part of the public API.
package bootstrap

import (
	"context"
	"fmt"
	"os"

	"github.com/gorun-mpi/gorun/internal/control"
	"github.com/gorun-mpi/gorun/internal/settings"
)

// Job is a process's line to whatever started it. Its methods are safe from any goroutine.
type Job interface {
	// Info describes this process and its world. It never changes.
	Info() *Info

	// Publish makes card known to the job, and returns once every rank of this world has done so.
	Publish(card []byte) error

	// Lookup returns what a process has published. It may ask the launcher, but never waits for
	// an Observer method to return.
	Lookup(id int) (Process, error)

	// Watch names the observer, once. It also hears what happened before the call.
	Watch(observer Observer)

	// Notice shows the user a message of gorun's own, which lacks the "gorun: " in front.
	Notice(text string)

	// Spawn starts a new world, and returns once all of its ranks have published their cards.
	Spawn(ctx context.Context, request SpawnRequest) (first, size int, err error)

	// Leave says that this rank has finished, and that all it sent has arrived. It returns once
	// every rank of this world has left or died.
	Leave() error

	// Abort ends the job with an exit code and a reason, before or after Leave. It returns once
	// the launcher knows, and the caller then exits.
	Abort(code int, reason string)

	// Close releases the line.
	Close() error
}

// Tracer is a Job whose launcher can write a timeline, which it wants if Settings.Trace is set.
type Tracer interface {
	// Trace hands over the next part of this rank's timeline, and returns once that has been written.
	Trace(part *control.Trace) error
}

// Info is what a process knows when it starts. A world is the ranks that were started together.
type Info struct {
	Rank, Size int
	First      int   // the process id of this world's rank 0; the others follow
	Hosts      []int // each rank's host; the numbers hold across the job
	HostName   string
	LocalRank  int
	Program    int // which program of a `:` job this is
	Universe   int // the slots that the job could fill

	Crowded   bool // the host has more ranks than CPUs
	Networked bool // the job has, or could spawn onto, more than one host
	InProcess bool // the other ranks are goroutines of this process

	Secret   [32]byte
	Memory   *os.File // a memory file, at first empty, that all of the job's ranks on this host share; may be nil
	Ancestor int      // a process from which all of the host's ranks descend; 0 if unknown

	Greeting []byte // from the SpawnRequest that started this world; nil in the first world
	Settings settings.Settings
}

// Process is what the job knows of one of its processes.
type Process struct {
	Host     int
	HostName string
	Card     []byte
}

// Observer hears from the launcher, on one goroutine.
type Observer interface {
	// Finished says that a process has called Leave. It comes within a quarter of a second,
	// unless this process has left too.
	Finished(id int)

	// Failed says that a process has died and that the job goes on without it.
	Failed(id int, cause string)

	// Snapshot says what this rank is doing.
	Snapshot() control.Snapshot
}

// SpawnRequest describes a new world.
type SpawnRequest struct {
	Programs []SpawnProgram
	Greeting []byte // for the new ranks' Info
}

// SpawnProgram is one program of a new world.
type SpawnProgram struct {
	Args  []string // the program and its arguments
	Ranks int
	Dir   string   // empty means the caller's folder
	Host  string   // empty means wherever slots are free
	Env   []string // NAME=VALUE, beyond the job's own
}

func errUnpublished(id int) error { return fmt.Errorf("process %d has published nothing", id) }

func printNotice(text string) { fmt.Fprintln(os.Stderr, "gorun:", text) }
