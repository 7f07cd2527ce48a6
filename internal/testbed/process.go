package testbed

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

// holderCommand is the process that host.sh leaves to keep a host's namespaces.
const holderCommand = "/mnt/.bed/hold infinity"

// Process is a process on a host.
type Process struct {
	ID      int // as the test sees it, which is not how the hosts do
	Parent  int
	Command string // the arguments, joined by spaces
}

// Processes lists what runs on the host, daemons included.
func (h *Host) Processes() []Process {
	network, err := os.Readlink(h.proc + "/ns/net")
	h.bed.check(err)
	folders, _ := filepath.Glob("/proc/[0-9]*") // the pattern is well formed
	var found []Process
	for _, folder := range folders {
		// A process may end at any step, and is then left out.
		if its, _ := os.Readlink(folder + "/ns/net"); its != network {
			continue
		}
		args, _ := os.ReadFile(folder + "/cmdline")
		status, _ := os.ReadFile(folder + "/status")
		_, ids, _ := strings.Cut(string(status), "\nPid:")
		process := Process{Command: strings.TrimSpace(strings.ReplaceAll(string(args), "\x00", " "))}
		if _, err := fmt.Sscanf(ids, "%d\nPPid: %d", &process.ID, &process.Parent); err == nil {
			found = append(found, process)
		}
	}
	return found
}

// Signal signals the program of a started [Host.Command], whose own Process is only a doorway.
func (h *Host) Signal(command *exec.Cmd, signal syscall.Signal) {
	h.bed.t.Helper()
	h.bed.Await("the command to start", func() bool {
		return slices.ContainsFunc(h.Processes(), func(p Process) bool {
			return p.Parent == command.Process.Pid && syscall.Kill(p.ID, signal) == nil
		})
	})
}

// Kill pulls the host's plug: it goes silent, and all of its processes die.
func (h *Host) Kill() {
	h.bed.t.Helper()
	h.Cut()
	h.bed.Await(h.Name+" to die", func() bool {
		alive := slices.DeleteFunc(h.Processes(), func(p Process) bool { return p.Command == holderCommand })
		for _, process := range alive {
			_ = syscall.Kill(process.ID, syscall.SIGKILL) // it may have ended already
		}
		return len(alive) == 0
	})
}

// AwaitGone fails the test unless, before long, no command line on any host contains text.
func (b *Bed) AwaitGone(text string) {
	b.t.Helper()
	b.Await(fmt.Sprintf("every process with %q to end", text), func() bool {
		return !slices.ContainsFunc(b.Hosts, func(h *Host) bool { return h.Runs(text) })
	})
}

// Runs reports whether a command line on the host contains text.
func (h *Host) Runs(text string) bool {
	return slices.ContainsFunc(h.Processes(), func(p Process) bool { return strings.Contains(p.Command, text) })
}

// Await fails the test unless a condition comes true within a minute.
func (b *Bed) Await(what string, condition func() bool) {
	b.t.Helper()
	for deadline := time.Now().Add(time.Minute); !condition(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			b.t.Fatalf("gave up waiting for %s", what)
		}
	}
}
