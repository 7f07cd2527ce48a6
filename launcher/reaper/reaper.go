// Package reaper lets a process end all of its descendants, even those that have left its session.
// It is not part of the public API.
package reaper

import "syscall"

// KillDescendants kills and reaps every child, and then the orphans that Adopt makes of their
// children, until none is left. No other goroutine may be reaping, or a pid could be reused meanwhile.
func KillDescendants() {
	for Reap(func(int, syscall.WaitStatus) {}) {
		var killed []int
		for _, pid := range children() {
			if syscall.Kill(pid, syscall.SIGKILL) == nil {
				killed = append(killed, pid)
			}
		}
		if len(killed) == 0 {
			return // the rest belong to another user
		}
		for _, pid := range killed {
			_, _ = syscall.Wait4(pid, nil, 0, nil)
		}
	}
}

// Reap calls ended for each child that has ended, and reports whether any is left.
func Reap(ended func(pid int, status syscall.WaitStatus)) bool {
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, syscall.WNOHANG, nil)
		if pid <= 0 {
			return err == nil
		}
		ended(pid, status)
	}
}
