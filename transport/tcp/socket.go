package tcp

import (
	"errors"
	"io"
	"net"
	"syscall"

	"golang.org/x/sys/unix"
)

// socket is a non-blocking descriptor that Go's poller does not know. If it did, each arriving
// packet would wake one of the runtime's threads.
type socket int

// detach returns a socket that keeps the connection open when conn is closed.
func detach(conn *net.TCPConn) (socket, error) {
	raw, err := conn.SyscallConn()
	if err != nil {
		return 0, err
	}
	var duplicate int
	closed := raw.Control(func(fd uintptr) { duplicate, err = unix.FcntlInt(fd, unix.F_DUPFD_CLOEXEC, 0) })
	return socket(duplicate), errors.Join(closed, err)
}

func (s socket) shutdown() { _ = unix.Shutdown(int(s), unix.SHUT_RDWR) }
func (s socket) close()    { _ = unix.Close(int(s)) }

func (s socket) read(first, second []byte) (int, error) {
	n, err := s.receive(first, second)
	if n == 0 && err == nil {
		return 0, io.EOF
	}
	return settle(n, err)
}

func (s socket) write(parts [3][]byte) (int, error) { return settle(s.send(parts)) }

// settle turns the errors that only mean "try again" into a count of zero.
func settle(n int, err error) (int, error) {
	switch errno, _ := err.(syscall.Errno); errno { //nolint:errorlint // system calls return it bare
	case 0:
		return n, nil
	case unix.EAGAIN, unix.EINTR, unix.ENOBUFS:
		return 0, nil
	}
	return 0, err
}

// bell is a pipe that ends a Sleep.
type bell struct{ in, out int }

func newBell() (bell, error) {
	var ends [2]int
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	if err := unix.Pipe(ends[:]); err != nil {
		return bell{}, err
	}
	unix.CloseOnExec(ends[0])
	unix.CloseOnExec(ends[1])
	return bell{ends[0], ends[1]}, errors.Join(unix.SetNonblock(ends[0], true), unix.SetNonblock(ends[1], true))
}

func (b bell) ring()  { _, _ = unix.Write(b.out, []byte{0}) }
func (b bell) quiet() { _, _ = unix.Read(b.in, make([]byte, 256)) }

func (b bell) close() {
	_ = unix.Close(b.in)
	_ = unix.Close(b.out)
}
