package reaper

import (
	"bytes"
	"os"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

// Adopt makes this process the parent of any descendant that loses its own.
func Adopt() error {
	return os.NewSyscallError("prctl", unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0))
}

// Dependent describes a child that leads a process group and dies with its parent. It gets no
// session of its own: the scheduler would then put it in a group where yielding helps no other rank.
func Dependent() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}

func children() (pids []int) {
	self := strconv.Itoa(os.Getpid())
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		stat, _ := os.ReadFile("/proc/" + entry.Name() + "/stat")
		afterName := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:]) // the state, then the parent
		if len(afterName) > 1 && string(afterName[1]) == self {
			pids = append(pids, pid)
		}
	}
	return pids
}
