package main

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"
)

// jobEnvironment lets Open MPI run as root, and keeps numerical libraries to one thread a rank.
var jobEnvironment = []string{
	"OMPI_ALLOW_RUN_AS_ROOT=1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1", "OMP_NUM_THREADS=1", "OPENBLAS_NUM_THREADS=1",
}

// execute runs a job in a folder, or on the first test host, and returns its standard output.
func (c *contest) execute(folder string, arguments []string) (string, error) {
	limit := cmp.Or(c.timeout, pick(c.effort, 5*time.Minute, time.Minute, 30*time.Minute))
	ctx, cancel := context.WithTimeoutCause(c.ctx, limit, fmt.Errorf("not done after %v", limit))
	defer cancel()

	job := exec.CommandContext(ctx, arguments[0], arguments[1:]...)
	job.Dir, job.Env = folder, os.Environ()
	if c.bed != nil {
		// A signal from outside would not reach the launcher, and its ranks would slow the next entrant.
		entered := c.bed.Hosts[0].Command("timeout", append([]string{fmt.Sprint(limit.Seconds())}, arguments...)...)
		job = exec.CommandContext(ctx, entered.Path, entered.Args[1:]...)
		job.Env = entered.Env // what it leaves running ends with the bed
	}
	job.Env = append(job.Env, jobEnvironment...)
	job.Cancel = func() error { return job.Process.Signal(syscall.SIGTERM) } // so that a launcher ends its ranks
	job.WaitDelay = 5 * time.Second
	printed, err := outputOf(job)
	if ctx.Err() != nil {
		return printed, fmt.Errorf("%w\n%w", context.Cause(ctx), err)
	}
	return printed, err
}

// tool runs a step of the set-up, and returns its standard output.
func (s *suite) tool(arguments ...string) (string, error) {
	return outputOf(exec.CommandContext(s.ctx, arguments[0], arguments[1:]...))
}

// outputOf gives an error whose first line is the cause, and whose others are for whoever looks into it.
func outputOf(command *exec.Cmd) (string, error) {
	var complaints bytes.Buffer
	command.Stderr = &complaints
	output, err := command.Output()
	if err != nil {
		const shown = 2000
		said := string(output) + complaints.String()
		err = fmt.Errorf("%w\n$ %s\n%s", err, strings.Join(command.Args, " "), said[max(len(said)-shown, 0):])
	}
	return strings.TrimSpace(string(output)), err
}
