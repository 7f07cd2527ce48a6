package reaper

import (
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// Adopt does nothing: macOS gives orphans to launchd.
func Adopt() error { return nil }

// Dependent describes a child that leads a process group.
func Dependent() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }

func children() (pids []int) {
	processes, _ := unix.SysctlKinfoProcSlice("kern.proc.uid", os.Getuid())
	for _, process := range processes {
		if int(process.Eproc.Ppid) == os.Getpid() {
			pids = append(pids, int(process.Proc.P_pid))
		}
	}
	return pids
}
