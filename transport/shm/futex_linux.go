package shm

import (
	"sync/atomic"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	futexWaitOp = 0
	futexWakeOp = 1
)

// futexWait sleeps while word is 1, for at most limit unless that is 0. It may return early.
func futexWait(word *atomic.Uint32, limit time.Duration) {
	var timeout *unix.Timespec
	if limit > 0 {
		timeout = new(unix.NsecToTimespec(int64(limit)))
	}
	_, _, _ = unix.Syscall6(unix.SYS_FUTEX, uintptr(unsafe.Pointer(word)), futexWaitOp, 1, uintptr(unsafe.Pointer(timeout)), 0, 0)
}

func futexWake(word *atomic.Uint32) {
	_, _, _ = unix.RawSyscall(unix.SYS_FUTEX, uintptr(unsafe.Pointer(word)), futexWakeOp, 1)
}
