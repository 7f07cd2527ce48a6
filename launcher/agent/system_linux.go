package agent

import (
	"fmt"
	"os"
	"runtime"

	"golang.org/x/sys/unix"
)

// onCPUs calls start on a thread that is bound to cpus, if there are any, so that its child is too.
func onCPUs(cpus []int, start func() error) error {
	if cpus == nil {
		return start()
	}
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var before, bound unix.CPUSet
	for _, cpu := range cpus {
		bound.Set(cpu)
	}
	err := unix.SchedGetaffinity(0, &before)
	if err == nil {
		err = unix.SchedSetaffinity(0, &bound)
	}
	if err != nil {
		return fmt.Errorf("cannot bind to CPUs %v: %w", cpus, err)
	}
	defer func() { _ = unix.SchedSetaffinity(0, &before) }()
	return start()
}

// openTerminal returns a pseudo-terminal that passes bytes unchanged, or nils if none is to be had.
func openTerminal() (ours, theirs *os.File) {
	master, err := unix.Open("/dev/ptmx", unix.O_RDWR|unix.O_NOCTTY|unix.O_CLOEXEC|unix.O_NONBLOCK, 0)
	if err != nil {
		return nil, nil
	}
	number, numberErr := unix.IoctlGetUint32(master, unix.TIOCGPTN)
	modes, modesErr := unix.IoctlGetTermios(master, unix.TCGETS)
	if numberErr == nil && modesErr == nil && unix.IoctlSetPointerInt(master, unix.TIOCSPTLCK, 0) == nil {
		modes.Oflag &^= unix.OPOST
		if unix.IoctlSetTermios(master, unix.TCSETS, modes) == nil {
			if theirs, err = os.OpenFile(fmt.Sprintf("/dev/pts/%d", number), os.O_WRONLY|unix.O_NOCTTY, 0); err == nil {
				return os.NewFile(uintptr(master), "terminal"), theirs
			}
		}
	}
	unix.Close(master)
	return nil, nil
}
