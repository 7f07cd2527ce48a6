package engine

import "golang.org/x/sys/unix"

// yieldCPU lets another process run. The call is raw so that Go does not hand this thread's
// goroutines to another thread, which would only lengthen the queue for the CPU.
func yieldCPU() { unix.RawSyscallNoError(unix.SYS_SCHED_YIELD, 0, 0, 0) }
