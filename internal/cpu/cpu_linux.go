package cpu

import (
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

// yield lets another process run. The call is raw so that Go does not hand this thread's
// goroutines to another thread, which would only lengthen the queue for the CPU.
func yield() { unix.RawSyscallNoError(unix.SYS_SCHED_YIELD, 0, 0, 0) }

// Current returns the number of the CPU that the caller runs on, or -1.
func Current() int {
	number := int32(-1)
	unix.RawSyscallNoError(unix.SYS_GETCPU, uintptr(unsafe.Pointer(&number)), 0, 0)
	return int(number)
}

// visit moves the caller to one of the CPUs that it may use, and leaves it free to move again.
func visit(number int) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var allowed, one unix.CPUSet
	if unix.SchedGetaffinity(0, &allowed) != nil || allowed.Count() < 2 {
		return
	}
	target := -1
	for skip := number % allowed.Count(); skip >= 0; {
		if target++; allowed.IsSet(target) {
			skip--
		}
	}
	if one.Set(target); Current() != target && unix.SchedSetaffinity(0, &one) == nil {
		_ = unix.SchedSetaffinity(0, &allowed) // it has just been allowed a part of this
	}
}
