package shm

import (
	"errors"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// process reads another process's memory, where the kernel allows that.
type process struct {
	probed  bool
	pid     int
	pidfd   *os.File // tells whether pid still means the same process
	refusal error
}

var errStranger = errors.New("the peer's process id means another process")

// probe tries a real read, since seccomp, Yama and PID namespaces each refuse in their own way.
func (p *process) probe(a address) error {
	if p.probed {
		return p.refusal
	}
	p.probed, p.pid = true, int(a.PID)
	fd, err := unix.PidfdOpen(p.pid, 0)
	if err == nil {
		p.pidfd = os.NewFile(uintptr(fd), "pidfd")
		cookie := new(uint64)
		if err = p.read(unsafe.Slice((*byte)(unsafe.Pointer(cookie)), 8), a.CookieAt); err == nil && *cookie != a.Cookie {
			err = errStranger
		}
	}
	p.refusal = err
	return err
}

// alive is asked after a read, so that its bytes are not those of a reused process id.
func (p *process) alive() bool {
	for {
		exited, err := unix.Poll([]unix.PollFd{{Fd: int32(p.pidfd.Fd()), Events: unix.POLLIN}}, 0)
		if !errors.Is(err, unix.EINTR) {
			return err == nil && exited == 0
		}
	}
}

// read makes a raw call, which is short enough not to trouble Go's scheduler.
func (p *process) read(dst []byte, from uint64) error {
	here := unix.Iovec{Base: &dst[0], Len: uint64(len(dst))}
	there := unix.RemoteIovec{Base: uintptr(from), Len: len(dst)}
	n, _, errno := unix.RawSyscall6(unix.SYS_PROCESS_VM_READV, uintptr(p.pid), uintptr(unsafe.Pointer(&here)), 1, uintptr(unsafe.Pointer(&there)), 1, 0)
	switch {
	case errno != 0:
		return errno
	case int(n) != len(dst):
		return unix.EFAULT
	case !p.alive():
		return errStranger
	}
	return nil
}

func (p *process) close() error {
	if p.pidfd == nil {
		return nil
	}
	return p.pidfd.Close()
}
