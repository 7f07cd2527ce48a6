package opencl

import (
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"
)

var keepingSignals sync.Mutex

// keepSignals returns a function that puts the signal handlers back as they are now. The LLVM
// inside many drivers takes over SIGINT, SIGTERM, SIGUSR1, SIGSEGV and more, and swallows some.
// PoCL keeps SIGFPE, without which a kernel that divides by zero would end the process.
func keepSignals() (restore func()) {
	type action [4]uint64 // the kernel's struct sigaction
	sigaction := func(signal int, set, old *action) {
		const maskSize = 8
		_, _, _ = unix.RawSyscall6(unix.SYS_RT_SIGACTION, uintptr(signal), uintptr(unsafe.Pointer(set)), uintptr(unsafe.Pointer(old)), maskSize, 0, 0)
	}
	keepingSignals.Lock()
	var saved [32]action
	for signal := 1; signal < len(saved); signal++ {
		sigaction(signal, nil, &saved[signal])
	}
	return func() {
		defer keepingSignals.Unlock()
		for signal := 1; signal < len(saved); signal++ {
			var now action
			if sigaction(signal, nil, &now); now != saved[signal] && unix.Signal(signal) != unix.SIGFPE {
				sigaction(signal, &saved[signal], nil)
			}
		}
	}
}
