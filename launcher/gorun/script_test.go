package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"golang.org/x/sys/unix"
)

// The test binary is also gorun and the program of its ranks, so the race detector sees all three.
func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"gorun": main, "ranks": ranksMain})
}

func TestScripts(t *testing.T) { runScripts(t, testscript.Params{Dir: "testdata"}, "") }

func TestFaultsOnTCP(t *testing.T) {
	var files []string
	for _, name := range []string{"faults", "ending", "survive", "spawn"} {
		files = append(files, "testdata/"+name+".txtar")
	}
	runScripts(t, testscript.Params{Files: files}, "tcp")
}

func runScripts(t *testing.T, params testscript.Params, transport string) {
	t.Parallel()
	goCache, err := exec.Command("go", "env", "GOCACHE").Output()
	if err != nil {
		t.Fatal(err)
	}
	params.RequireExplicitExec = true
	params.Deadline = time.Now().Add(5 * time.Minute)
	params.Cmds = map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "await": await, "gone": gone, "send": send}
	params.Setup = func(env *testscript.Env) error {
		env.Setenv("GORACE", "atexit_sleep_ms=0")
		env.Setenv("GOCACHE", strings.TrimSpace(string(goCache)))
		env.Setenv("HOME", env.WorkDir)
		env.Setenv("GORUN_TRANSPORT", transport)
		return nil
	}
	testscript.Run(t, params)
}

// exits STATUS COMMAND... runs a command that must end with that status.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	status := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		status, err = exit.ExitCode(), nil
	}
	ts.Check(err)
	if strconv.Itoa(status) != args[0] {
		ts.Fatalf("the status is %d, want %s", status, args[0])
	}
}

func eventually(ts *testscript.TestScript, what string, condition func() bool) {
	for deadline := time.Now().Add(time.Minute); !condition(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			ts.Fatalf("gave up waiting until %s", what)
		}
	}
}

// await FILE TEXT [COUNT] waits until a file holds some text.
func await(ts *testscript.TestScript, _ bool, args []string) {
	count, err := strconv.Atoi(append(args, "1")[2])
	ts.Check(err)
	eventually(ts, fmt.Sprint(args), func() bool {
		text, _ := os.ReadFile(ts.MkAbs(args[0]))
		return strings.Count(string(text), args[1]) >= count
	})
}

func readPIDs(ts *testscript.TestScript, file string) (pids []int) {
	for word := range strings.FieldsSeq(ts.ReadFile(file)) {
		pid, err := strconv.Atoi(word)
		ts.Check(err)
		pids = append(pids, pid)
	}
	if len(pids) == 0 {
		ts.Fatalf("%s names no process", file)
	}
	return pids
}

// gone FILE waits until the processes that a file lists have ended.
func gone(ts *testscript.TestScript, _ bool, args []string) {
	for _, pid := range readPIDs(ts, args[0]) {
		eventually(ts, fmt.Sprintf("process %d ends", pid), func() bool {
			stat, _ := os.ReadFile(filepath.Join("/proc", strconv.Itoa(pid), "stat"))
			return syscall.Kill(pid, 0) != nil || strings.Contains(string(stat), ") Z ")
		})
	}
}

// send SIGNAL FILE signals the first process that a file lists.
func send(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(syscall.Kill(readPIDs(ts, args[1])[0], unix.SignalNum("SIG"+args[0])))
}
