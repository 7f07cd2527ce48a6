package tcp

import (
	"slices"
	"time"

	"golang.org/x/sys/unix"
)

func (s socket) receive(first, second []byte) (int, error) {
	return unix.Readv(int(s), [][]byte{first, second})
}

func (s socket) send(parts [3][]byte) (int, error) { return unix.Writev(int(s), parts[:]) }

// unsent returns how many bytes the kernel has taken and the peer has not acknowledged.
func (s socket) unsent() int {
	n, _ := unix.GetsockoptInt(int(s), unix.SOL_SOCKET, unix.SO_NWRITE)
	return max(n, 0)
}

// flight reports nothing, since tune has the kernel itself end a connection that is ignored.
func (s socket) flight(time.Duration) (inFlight, ignored bool) { return false, false }

func (s socket) tune(bool) {
	_ = unix.SetsockoptInt(int(s), unix.IPPROTO_TCP, unix.TCP_RXT_CONNDROPTIME, int(patience.Seconds()))
}

// poller tells which of many sockets have input.
type poller struct {
	watched []unix.PollFd
	found   []int
}

func newPoller() (*poller, error) { return &poller{}, nil }

func (p *poller) add(s socket) error {
	p.watched = append(p.watched, unix.PollFd{Fd: int32(s), Events: unix.POLLIN})
	return nil
}

func (p *poller) remove(s socket) {
	p.watched = slices.DeleteFunc(p.watched, func(w unix.PollFd) bool { return w.Fd == int32(s) })
}

func (p *poller) close() {}

func (p *poller) ready() []int {
	p.found = p.found[:0]
	if n, _ := unix.Poll(p.watched, 0); n > 0 {
		for _, w := range p.watched {
			if w.Revents != 0 {
				p.found = append(p.found, int(w.Fd))
			}
		}
	}
	return p.found
}
