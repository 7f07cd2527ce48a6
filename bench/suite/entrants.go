package main

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"strings"
	"time"
)

// The names of the entrants that targets speak of.
const (
	goSlices   = "gorun Go"
	goAlloc    = "gorun Alloc"
	gorunC     = "gorun C"
	twoLines   = "a line each way"
	bareCopy   = "bare memcpy"
	kernelCopy = "bare process_vm_readv"
	linkRate   = "the links' rate"
)

func (c *contest) batchFlag(more ...string) []string {
	batch := cmp.Or(c.batch, pick(c.effort, 0, 6*time.Millisecond, 40*time.Millisecond))
	return append([]string{"--batch", fmt.Sprint(batch.Seconds())}, more...)
}

func (c *contest) inGo(name string, n network, buffers string) entrant {
	return c.timed(name, ours, c.launch(c.gorun, n, c.installed("gorun-bench")), c.batchFlag("--buffers", buffers)...)
}

func (c *contest) inC(l *library, n network, buffers string) entrant {
	name := l.name
	if l.family == gorun {
		name = gorunC
	}
	return c.timed(name, l.role(), c.launch(l, n, l.bench), c.batchFlag("--buffers", buffers)...)
}

func (c *contest) goAndC(n network) []entrant {
	return []entrant{c.inGo(goSlices, n, "slices"), c.inC(c.gorun, n, "plain")}
}

// over enters the Go benchmark, and the C one on every library, with ordinary buffers.
func over(n network) func(*contest) ([]entrant, error) {
	return func(c *contest) ([]entrant, error) {
		entrants := c.goAndC(n)
		for _, l := range c.rivals() {
			entrants = append(entrants, c.inC(l, n, "plain"))
		}
		return entrants, nil
	}
}

func (c *contest) goAlone() ([]entrant, error) { return c.goAndC(sharedMemory)[:1], nil }

func (c *contest) allocated() ([]entrant, error) {
	entrants := []entrant{c.inGo(goAlloc, sharedMemory, "alloc"), c.inC(c.gorun, sharedMemory, "alloc")}
	for _, l := range c.rivals() {
		entrants = append(entrants, c.inC(l, sharedMemory, "huge"))
	}
	return entrants, nil
}

// footprints leaves the peers out of crowded jobs, which take them minutes to start.
func (c *contest) footprints() ([]entrant, error) {
	if c.size > 16*runtime.NumCPU() {
		return c.goAndC(sharedMemory), nil
	}
	return over(sharedMemory)(c)
}

// idlers enters one peer only, since each turn takes ten seconds. The wait is 250 batches long.
func (c *contest) idlers() ([]entrant, error) {
	flags := []string{"--batch", pick(c.effort, "0.0004", "0.04", "0.04")}
	l := c.peers[0]
	return []entrant{
		c.timed(goSlices, ours, c.launch(c.gorun, sharedMemory, c.installed("gorun-bench")), flags...),
		c.timed(l.name, peer, c.launch(l, sharedMemory, l.bench), flags...),
	}, nil
}

func (c *contest) statedCosts() ([]entrant, error) {
	const test = "TestCostsAt4096Ranks"
	return []entrant{{goSlices, ours, func() (figures, error) {
		output, err := c.execute(c.source, []string{"go", "test", "-v", "-vet=off", "-run", test, "./collectives"})
		if !strings.Contains(output, "--- PASS: "+test) {
			return nil, cmp.Or(err, errors.New(test+" did not run"))
		}
		return figures{c.workloads[0]: 0}, err
	}}}, nil
}

func (c *contest) besideLines() ([]entrant, error) {
	bare, err := c.floors()
	return append([]entrant{bare(twoLines, "two-lines"), bare("one line for both", "one-line")}, c.goAndC(sharedMemory)...), err
}

func (c *contest) besideCopies() ([]entrant, error) {
	bare, err := c.floors()
	return append([]entrant{bare(bareCopy, "memcpy"), c.inGo(goAlloc, sharedMemory, "alloc"), bare(kernelCopy, "kernel")},
		c.goAndC(sharedMemory)...), err
}

// floors builds bench/floors, and returns what enters it.
func (c *contest) floors() (func(name, way string) entrant, error) {
	program := filepath.Join(c.work, "floors")
	_, err := c.tool("cc", "-O2", "-pthread", "-o", program, c.inSource("bench/floors/floors.c"), "-lm")
	return func(name, way string) entrant { return c.timed(name, floor, []string{program, way}) }, err
}
