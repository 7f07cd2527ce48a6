package clustertest

import (
	"bytes"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gorun-mpi/gorun/internal/testbed"
)

// sixRanks is what probe prints with two ranks on each of three hosts.
const sixRanks = "0 a\n1 a\n2 b\n3 b\n4 c\n5 c\n"

// newBed returns a bed with gorun and probe, and its first three hosts.
func newBed(t testing.TB, options testbed.Options) (bed *testbed.Bed, a, b, c *testbed.Host) {
	bed = testbed.New(t, options)
	bed.Build("launcher/gorun", "launcher/clustertest/testdata/probe")
	return bed, bed.Hosts[0], bed.Hosts[1], bed.Hosts[2]
}

// transcript is output that can be read while it grows.
type transcript struct {
	mutex sync.Mutex
	text  bytes.Buffer
}

func (s *transcript) Write(more []byte) (int, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.text.Write(more)
}

func (s *transcript) String() string {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.text.String()
}

// job is a command that has been started.
type job struct {
	t              testing.TB
	command        *exec.Cmd
	stdout, stderr transcript
}

func start(t testing.TB, command *exec.Cmd, env ...string) *job {
	t.Helper()
	j := &job{t: t, command: command}
	command.Env = append(command.Env, env...)
	command.Stdout, command.Stderr = &j.stdout, &j.stderr
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	return j
}

// ready waits until so many ranks have said that they are.
func (j *job) ready(bed *testbed.Bed, ranks int) *job {
	j.t.Helper()
	bed.Await("the ranks to be ready", func() bool { return strings.Count(j.stdout.String(), "ready") == ranks })
	return j
}

// anyFailure stands for every status but 0.
const anyFailure = -2

// ends waits for an exit status. Its limit only tells a hang from a busy machine.
func (j *job) ends(status int) *job {
	j.t.Helper()
	hang := time.AfterFunc(time.Minute, func() { _ = j.command.Process.Kill() })
	err := j.command.Wait()
	got := j.command.ProcessState.ExitCode()
	if !hang.Stop() || got != status && (status != anyFailure || err == nil) {
		j.t.Fatalf("ended with %v, want status %d\n%.2000s%s", err, status, &j.stdout, &j.stderr)
	}
	return j
}

// prints checks the output's lines, in whatever order the ranks wrote them.
func (j *job) prints(want string) *job {
	j.t.Helper()
	if got := sortLines(j.stdout.String()); got != sortLines(want) {
		j.t.Errorf("printed\n%s\nwant\n%s\nand said\n%s", got, want, &j.stderr)
	}
	return j
}

func sortLines(text string) string { return strings.Join(slices.Sorted(strings.Lines(text)), "") }

// says checks that each phrase is in the standard error.
func (j *job) says(phrases ...string) *job {
	j.t.Helper()
	mentions(j.t, j.stderr.String(), phrases...)
	return j
}

func (j *job) inOneLine() {
	j.t.Helper()
	if strings.Count(j.stderr.String(), "\n") != 1 {
		j.t.Errorf("said more or less than one line:\n%s", &j.stderr)
	}
}

func mentions(t testing.TB, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			t.Errorf("%q is not in\n%s", phrase, text)
		}
	}
}
