// Package proof runs real jobs under random programs and random harm. The defaults are quick:
//
//	go test ./proof -run Harm -moments 1000
//	go test ./proof -run Soak -soak 1h -timeout 2h -v
package proof

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// hang is how long a job that should end at once may take on a busy machine.
const hang = 2 * time.Minute

var gorun, subject string

func TestMain(m *testing.M) {
	folder, err := os.MkdirTemp("", "gorun-proof")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(folder)
	gorun, subject = filepath.Join(folder, "gorun"), filepath.Join(folder, "subject")
	if out, err := exec.Command("go", "build", "-o", folder, "../launcher/gorun", "./subject").CombinedOutput(); err != nil {
		panic(fmt.Sprintf("%v\n%s", err, out))
	}
	m.Run()
}

type job struct {
	t      *testing.T
	cmd    *exec.Cmd
	stdin  io.Closer
	stdout *bufio.Reader
	stderr bytes.Buffer
}

func start(t *testing.T, limit time.Duration, args ...string) *job {
	ctx, cancel := context.WithTimeout(t.Context(), limit)
	t.Cleanup(cancel)
	return startCommand(t, exec.CommandContext(ctx, gorun, args...))
}

func startCommand(t *testing.T, cmd *exec.Cmd) *job {
	j := &job{t: t, cmd: cmd}
	cmd.Stderr = &j.stderr
	stdout, err := cmd.StdoutPipe()
	if err == nil {
		j.stdout = bufio.NewReader(stdout)
		j.stdin, err = cmd.StdinPipe()
	}
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	return j
}

// pids waits until the ranks are at work.
func (j *job) pids() (pids []int) {
	line, err := j.stdout.ReadString('\n')
	for word := range strings.FieldsSeq(strings.Trim(line, "[]\n")) {
		pids = append(pids, 0)
		if _, scanErr := fmt.Sscan(word, &pids[len(pids)-1]); scanErr != nil {
			err = scanErr
		}
	}
	if err != nil {
		j.end(0)
		j.t.Fatalf("the job began with %q: %v", line, err)
	}
	return pids
}

// end returns the rest of the output, and fails the test unless the status is right and no data was wrong.
func (j *job) end(status int) string {
	j.t.Helper()
	out, _ := io.ReadAll(j.stdout) // Wait has the reason
	err := j.cmd.Wait()
	if j.cmd.ProcessState.ExitCode() != status || bytes.Contains(out, []byte("WRONG")) {
		j.t.Fatalf("%v: %v, want status %d\n%s%s", j.cmd.Args[1:], err, status, out, &j.stderr)
	}
	return string(out)
}
