package main

import (
	"cmp"
	"context"
	"os"
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/gorun-mpi/gorun/runtime/mpi"
)

// confined is programs under a seccomp filter like a container's. Rank 0 may not read other
// processes' memory, rank 1 may not write it, and the others may do neither.
func confined(ctx context.Context, c *mpi.Comm, n int) error {
	refused := [2]uint32{unix.SYS_PROCESS_VM_READV, unix.SYS_PROCESS_VM_WRITEV}
	if c.Rank() < 2 {
		refused[1-c.Rank()] = refused[c.Rank()]
	}
	filter := []unix.SockFilter{
		{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS}, // the call's number
		{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: refused[0], Jt: 2},
		{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: refused[1], Jt: 1},
		{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ALLOW},
		{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ERRNO | uint32(unix.EPERM)},
	}
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	runtime.LockOSThread() // the first call holds for this thread, and the second spreads both
	err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
	_, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, unix.SECCOMP_FILTER_FLAG_TSYNC, uintptr(unsafe.Pointer(&program)))
	runtime.UnlockOSThread()
	if err != nil || errno != 0 {
		return os.NewSyscallError("seccomp", cmp.Or(err, error(errno)))
	}
	return programs(ctx, c, n)
}
