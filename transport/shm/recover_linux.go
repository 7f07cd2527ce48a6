package shm

import (
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A sender that dies between claiming a slot and filling it would block the inbox for good. So each
// sender notes the slot before it tries to claim it, and the owner skips a slot that has been
// claimed, is not filled, and is noted by dead senders only.

// departed is a dead sender's last claim, and where its own inbox is.
type departed struct {
	claim
	home uint64
}

func (e *endpoint) mourn(l *link) {
	if l.inbox.claiming.inbox == e.address.Inbox {
		e.mourning = append(e.mourning, departed{l.inbox.claiming, l.address.Inbox})
	}
}

// claimed reports whether a sender has taken the next slot.
func (e *endpoint) claimed() bool { return position(e.inbox.tail.Load()).slot() != e.head }

func (e *endpoint) skipAbandonedSlot() bool {
	e.mourning = slices.DeleteFunc(e.mourning, func(d departed) bool { return int32(uint32(d.slot)-e.head) < 0 })
	next := claim{e.address.Inbox, uint64(e.head)}
	suspected := slices.ContainsFunc(e.mourning, func(d departed) bool { return d.claim == next })
	if !suspected || !e.claimed() || e.notedByLiving(next) || e.inbox.filled(e.head) != nil {
		return false
	}
	e.head++ // the next frame that reports head gives this one's room back too
	return true
}

// notedByLiving reads every inbox on the host, since the slot may be a stranger's first frame to us.
func (e *endpoint) notedByLiving(c claim) bool {
	var other boxState
	bytes := unsafe.Slice((*byte)(unsafe.Pointer(&other)), unsafe.Sizeof(other))
	for offset := e.header.lastInbox.Load(); offset != 0; offset = other.nextInbox {
		if n, err := unix.Pread(e.fd, bytes, int64(offset)); err != nil || n < len(bytes) {
			return true
		}
		if other.claiming == c && !slices.ContainsFunc(e.mourning, func(d departed) bool { return d.home == offset }) {
			return true
		}
	}
	return false
}
