package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/gorun-mpi/gorun/internal/testbed"
)

// A contest is some workloads of one part, at one number of ranks.
type contest struct {
	*suite
	part      part
	size      int
	workloads []workload
	bed       *testbed.Bed // if jobs run on the test hosts
	cleanups  []func()
}

// An entrant is a program on a library.
type entrant struct {
	name    string
	role    role
	measure func() (figures, error) // gives what it has measured even if it then fails
}

type figures map[workload]float64

// A role says how an entrant's figures are read: each of ours is compared with the best peer's.
type role string

const (
	ours  role = "gorun"
	peer  role = "peer"
	floor role = "floor"
)

// hold runs the entrants in turns, so that a change in the machine's mood falls on all of them.
func (c *contest) hold(position func() string) {
	defer func() {
		for _, cleanup := range slices.Backward(c.cleanups) {
			cleanup()
		}
	}()
	entrants, err := c.part.entrants(c)
	if err != nil {
		c.note("not run: %v", err)
		return
	}
	rounds := make([][]figures, len(entrants))
	failed := make([]bool, len(entrants))
	for round := range c.roundCount() {
		for i, e := range entrants {
			if failed[i] {
				continue
			}
			fmt.Fprintf(c.progress, "%s %s, %d ranks, round %d: %s", position(), c.part.name, c.size, round+1, e.name)
			began := time.Now()
			measured, err := e.measure()
			c.say(", %.1f s", time.Since(began).Seconds())
			if c.ctx.Err() != nil {
				return
			}
			if failed[i] = err != nil; failed[i] {
				c.failed(e, err)
			}
			rounds[i] = append(rounds[i], measured)
		}
	}
	for _, w := range c.workloads {
		c.report.record(newResult(c.part.name, c.size, w, entrants, rounds))
	}
}

func (c *contest) roundCount() int {
	several := max(c.part.rounds, 5)
	if c.size == 2 { // a pair's times depend on where its two CPUs happen to be
		return cmp.Or(c.rounds, pick(c.effort, 1, several, several))
	}
	return cmp.Or(c.rounds, pick(c.effort, 1, c.part.rounds, several))
}

func (c *contest) failed(e entrant, err error) {
	if e.role == ours {
		c.failures++
	}
	c.note("%s failed: %v", e.name, err)
}

// note shows something that a reader of the figures should know, and records its first line.
func (c *contest) note(format string, arguments ...any) {
	text := fmt.Sprintf(format, arguments...)
	c.say("note: %s", text)
	text, _, _ = strings.Cut(text, "\n")
	if n := (note{c.part.name, c.size, text}); !slices.Contains(c.report.Notes, n) {
		c.report.Notes = append(c.report.Notes, n)
	}
}

// timed makes an entrant of a command that takes workloads as arguments and prints a line for each.
func (c *contest) timed(name string, r role, command []string, flags ...string) entrant {
	return entrant{name, r, func() (figures, error) {
		measured := figures{}
		arguments := slices.Concat(command, flags)
		var asked []workload
		for _, w := range c.workloads {
			if w.name != "launch" {
				asked, arguments = append(asked, w), append(arguments, w.String())
				continue
			}
			figure, err := c.timeLaunch(command)
			if err != nil {
				return measured, err
			}
			measured[w] = figure
		}
		if asked == nil {
			return measured, nil
		}
		output, err := c.execute("", arguments)
		return measured, measured.read(output, c.size, asked, err)
	}}
}

// read takes a job's lines, and reports the first workload without one. Other lines are a launcher's chatter.
func (f figures) read(output string, ranks int, asked []workload, failure error) error {
	for line := range strings.Lines(output) {
		var w workload
		var size int
		var figure float64
		if _, err := fmt.Sscan(line, &w.name, &size, &w.bytes, &figure); err == nil && size == ranks {
			f[w] = figure
		}
	}
	missing := slices.IndexFunc(asked, func(w workload) bool {
		_, found := f[w]
		return !found
	})
	switch {
	case failure == nil && missing >= 0:
		return fmt.Errorf("no figure for %v\n%s", asked[missing], output)
	case failure == nil:
		return nil
	case missing < 0:
		missing = len(asked)
	}
	// Rank 0 may have printed one more line while another rank was finding that result wrong.
	if missing > 0 {
		missing--
		delete(f, asked[missing])
	}
	return fmt.Errorf("from %v on: %w", asked[missing], failure)
}

func (c *contest) timeLaunch(command []string) (float64, error) {
	times := make([]float64, pick(c.effort, 1, 3, 7))
	for i := range times {
		began := time.Now()
		if _, err := c.execute("", command); err != nil {
			return 0, err
		}
		times[i] = time.Since(began).Seconds() * 1e6
	}
	return median(times), nil
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}
