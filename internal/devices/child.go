package devices

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/gorun-mpi/gorun/internal/environ"
)

const (
	// probeVariable turns a process into the child. It holds a question as JSON.
	probeVariable = "GORUN_OPENCL_PROBE"

	// TimeoutVariable says how long a driver may take, such as "90s".
	TimeoutVariable = "GORUN_OPENCL_TIMEOUT"

	// Waking eight sleeping GPUs takes a sound driver over ten seconds.
	defaultTimeout = "30s"
)

// Helper returns a program that contains this package. A library inside a program of another
// language replaces it with one that finds gorun.
var Helper = os.Executable

// question is what the child is asked: to try a device, or without one to list them all.
type question struct{ Try *Device }

func init() {
	text, asked := os.LookupEnv(probeVariable)
	if !asked {
		return
	}
	// The answer has a descriptor of its own, since drivers print.
	answer, lifeline := os.NewFile(3, "answer"), os.NewFile(4, "lifeline")
	var q question
	if json.Unmarshal([]byte(text), &q) != nil {
		return
	}
	go func() {
		_, _ = io.Copy(io.Discard, lifeline)
		os.Exit(1)
	}()
	_ = json.NewEncoder(answer).Encode(q.answer()) // a parent that has gone needs none
	os.Exit(0)
}

func (q question) answer() Inventory {
	if q.Try == nil {
		return survey()
	}
	_, err := connect(*q.Try)
	if problem, failed := errors.AsType[Problem](err); failed {
		return Inventory{Problems: []Problem{problem}}
	}
	return Inventory{}
}

// errNoChild marks a failure that is not the driver's.
var errNoChild = errors.New("cannot start the probe")

// ask puts a question to a child that has the environment env. The error says how the child died.
func ask(ctx context.Context, q question, env []string) (Inventory, error) {
	timeout, err := time.ParseDuration(cmp.Or(environ.Get(env, TimeoutVariable), defaultTimeout))
	if err != nil {
		return Inventory{}, fmt.Errorf("%w: %s: %w", errNoChild, TimeoutVariable, err)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("gave no answer in %v (%s)", timeout, TimeoutVariable))
	defer cancel()

	child, answer, lifeline, err := start(ctx, q, env)
	if err != nil {
		return Inventory{}, fmt.Errorf("%w: %w", errNoChild, err)
	}
	defer answer.Close()
	defer lifeline.Close()

	// Nothing waits for the child to go: one that is stuck in a kernel driver outlives SIGKILL.
	ended := make(chan error, 1)
	go func() { ended <- child.Wait() }()
	defer context.AfterFunc(ctx, func() { answer.Close() })()
	var inv Inventory
	if json.NewDecoder(answer).Decode(&inv) == nil {
		return inv, nil
	}
	select {
	case status := <-ended:
		if ctx.Err() == nil {
			return Inventory{}, fmt.Errorf("crashed (%s)", cmp.Or(child.Stderr.(*firstLine).String(), fmt.Sprint(status)))
		}
	case <-ctx.Done():
	}
	return Inventory{}, context.Cause(ctx)
}

// start starts the child, which exits once lifeline is closed, if only by this process's death.
func start(ctx context.Context, q question, env []string) (child *exec.Cmd, answer, lifeline *os.File, err error) {
	program, err := Helper()
	if err != nil {
		return nil, nil, nil, err
	}
	text, err := json.Marshal(q)
	if err != nil {
		return nil, nil, nil, err
	}
	answer, childAnswer, err := os.Pipe()
	if err != nil {
		return nil, nil, nil, err
	}
	defer childAnswer.Close()
	childLifeline, lifeline, err := os.Pipe()
	if err != nil {
		answer.Close()
		return nil, nil, nil, err
	}
	defer childLifeline.Close()

	child = exec.CommandContext(ctx, program)
	child.Env = slices.Concat(env, privateCache(env), []string{probeVariable + "=" + string(text)})
	child.ExtraFiles = []*os.File{childAnswer, childLifeline}
	child.Stderr = new(firstLine)
	child.WaitDelay = time.Second
	if err := child.Start(); err != nil {
		answer.Close()
		lifeline.Close()
		return nil, nil, nil, err
	}
	return child, answer, lifeline, nil
}

// firstLine keeps the start of what is written to it.
type firstLine struct{ start []byte }

func (f *firstLine) Write(text []byte) (int, error) {
	const limit = 200
	f.start = append(f.start, text[:min(len(text), limit-len(f.start))]...)
	return len(text), nil
}

func (f *firstLine) String() string {
	line, _, _ := strings.Cut(strings.TrimSpace(string(f.start)), "\n")
	return line
}
