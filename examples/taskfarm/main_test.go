package main

import (
	"bufio"
	"io"
	"strings"
	"testing"

	"github.com/gorun-mpi/gorun/internal/testbed"
	"github.com/gorun-mpi/gorun/runtime/mpi/mpitest"
)

func TestWithoutLosses(t *testing.T) {
	for _, ranks := range []int{1, 4} {
		mpitest.Run(t, ranks, run)
	}
}

func TestLosingAWorkerAndAHost(t *testing.T) {
	bed := testbed.New(t, testbed.Options{})
	bed.Build("launcher/gorun", "examples/taskfarm")
	job := bed.Hosts[0].Command("gorun", "--timeout", "2m", "-H", bed.Names(":2"), "--on-failure", "continue",
		"taskfarm", "--crash", "1", "--stall", "4")
	var stderr strings.Builder
	job.Stderr = &stderr
	pipe, err := job.StdoutPipe()
	if err == nil {
		err = job.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	stdout := bufio.NewReader(pipe)
	if line, _ := stdout.ReadString('\n'); strings.HasSuffix(line, "stalls\n") {
		bed.Hosts[2].Kill()
	}
	rest, _ := io.ReadAll(stdout)
	if err := job.Wait(); err != nil || string(rest) != "78498 primes, and 3 of 6 ranks are left\n" {
		t.Fatalf("ended with %v after printing %q\n%s", err, rest, &stderr)
	}
}
