package tcp

import (
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// None of these calls can block, so they are made raw, without telling Go's scheduler.

func (s socket) receive(first, second []byte) (int, error) {
	return s.transfer(unix.SYS_RECVFROM, unix.SYS_RECVMSG, [3][]byte{first, second})
}

func (s socket) send(parts [3][]byte) (int, error) {
	return s.transfer(unix.SYS_SENDTO, unix.SYS_SENDMSG, parts)
}

// transfer makes the call for a single buffer where that will do, as it is the quicker.
func (s socket) transfer(single, vectored uintptr, parts [3][]byte) (int, error) {
	var vectors [3]unix.Iovec
	count := 0
	for _, part := range parts {
		if len(part) > 0 {
			vectors[count].Base = &part[0]
			vectors[count].SetLen(len(part))
			count++
		}
	}
	var n uintptr
	var errno unix.Errno
	if count == 1 {
		n, _, errno = unix.RawSyscall6(single, uintptr(s), uintptr(unsafe.Pointer(vectors[0].Base)), uintptr(vectors[0].Len), unix.MSG_NOSIGNAL, 0, 0)
	} else {
		message := unix.Msghdr{Iov: &vectors[0]}
		message.SetIovlen(count)
		n, _, errno = unix.RawSyscall(vectored, uintptr(s), uintptr(unsafe.Pointer(&message)), unix.MSG_NOSIGNAL)
	}
	if errno != 0 {
		return 0, errno
	}
	return int(n), nil
}

// unsent returns how many bytes the kernel has taken and not yet put on the network.
func (s socket) unsent() int {
	n, _ := unix.IoctlGetUint32(int(s), unix.SIOCOUTQNSD)
	return int(n)
}

// flight reports whether bytes await the peer, and whether its kernel has of late ignored us.
// Probes of a full window come minutes apart, so one or two that are lost prove nothing.
func (s socket) flight(ofLate time.Duration) (inFlight, ignored bool) {
	info, err := unix.GetsockoptTCPInfo(int(s), unix.IPPROTO_TCP, unix.TCP_INFO)
	if err != nil {
		return false, false
	}
	asked := info.Retransmits > 0 || info.Probes > 2
	return info.Unacked > 0 || info.Notsent_bytes > 0, asked && int64(info.Last_ack_recv) > ofLate.Milliseconds()
}

// tune drops the system's congestion control on loopback, where there is no network to congest,
// for one that does not pace packets and that every user may choose.
func (s socket) tune(loopback bool) {
	if loopback {
		_ = unix.SetsockoptString(int(s), unix.IPPROTO_TCP, unix.TCP_CONGESTION, "reno")
	}
}

// poller tells which of many sockets have input.
type poller struct {
	epoll  int
	events [64]unix.EpollEvent
	found  []int
}

func newPoller() (*poller, error) {
	epoll, err := unix.EpollCreate1(unix.EPOLL_CLOEXEC)
	return &poller{epoll: epoll}, err
}

func (p *poller) add(s socket) error {
	return unix.EpollCtl(p.epoll, unix.EPOLL_CTL_ADD, int(s), &unix.EpollEvent{Events: unix.EPOLLIN, Fd: int32(s)})
}

func (p *poller) remove(s socket) { _ = unix.EpollCtl(p.epoll, unix.EPOLL_CTL_DEL, int(s), nil) }
func (p *poller) close()          { _ = unix.Close(p.epoll) }

func (p *poller) ready() []int {
	p.found = p.found[:0]
	n, _, errno := unix.RawSyscall6(unix.SYS_EPOLL_PWAIT, uintptr(p.epoll), uintptr(unsafe.Pointer(&p.events)), uintptr(len(p.events)), 0, 0, 0)
	if errno == 0 {
		for _, event := range p.events[:n] {
			p.found = append(p.found, int(event.Fd))
		}
	}
	return p.found
}
