package cpu

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// Yield lets another process run. The call is raw so that Go does not hand this thread's
// goroutines to another thread, which would only lengthen the queue for the CPU.
func Yield() { unix.RawSyscallNoError(unix.SYS_SCHED_YIELD, 0, 0, 0) }

// Current returns the number of the CPU that the caller runs on, or -1.
func Current() int {
	number := int32(-1)
	unix.RawSyscallNoError(unix.SYS_GETCPU, uintptr(unsafe.Pointer(&number)), 0, 0)
	return int(number)
}
