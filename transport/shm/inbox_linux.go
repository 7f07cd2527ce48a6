package shm

import (
	"encoding/binary"
	"sync/atomic"
	"unsafe"

	"github.com/gorun-mpi/gorun/internal/memcopy"
	"github.com/gorun-mpi/gorun/internal/release"
	"github.com/gorun-mpi/gorun/transport"
)

const (
	lineSize      = 128 // two cache lines, since processors fetch them in pairs
	slotCount     = 512
	payloadSize   = 512 << 10
	eagerSize     = payloadSize / 2
	inlineSize    = 80
	firstLineSize = 16       // of those, the bytes that share a cache line with the stamp
	frameSize     = 32 << 10 // short, so that the receiver copies one out while the sender copies the next in
	reportEvery   = 32       // slots
)

// inbox is a queue in shared memory with many senders and one receiver, its owner.
//
// A sender claims a slot, and room for a payload that does not fit in it, with one compare-and-swap
// of tail. It fills them, and then stores the slot's stamp. The owner loads the stamp of the next
// slot, reads, and later stores head, which a sender loads before it claims the same memory again.
// Those stores release and those loads acquire, which orders all the plain accesses.
type inbox struct {
	boxState
	_       [4096 - unsafe.Sizeof(boxState{})]byte
	slots   [slotCount]slot
	payload [payloadSize]byte
}

type boxState struct {
	// Nobody writes the first line: Go checks a pointer for nil by reading what it points to.
	_ [lineSize]byte

	// Senders write these. They share knownHead so that head's line stays with the owner.
	tail, knownHead atomic.Uint64
	_               [lineSize - 16]byte

	// The owner writes this.
	head atomic.Uint64
	_    [lineSize - 8]byte

	// The owner stores 1 and then looks at tail; a sender moves tail and then looks here.
	// One of them sees the other. Whoever swaps the 1 for 0 wakes the owner.
	asleep atomic.Uint32
	_      [lineSize - 4]byte

	// The owner writes these, and others read them only after a death.
	claiming  claim
	nextInbox uint64
	_         [lineSize - 24]byte

	copying sharedCopy
}

// claim is the slot that a sender is about to take or has last taken.
type claim struct{ inbox, slot uint64 }

// slot holds a short frame whole, so that it travels in the cache line that announces it.
type slot struct {
	stamp  atomic.Uint32 // its position plus one, once it is filled
	from   transport.Peer
	size   uint32 // of the payload, perhaps with ownBit
	end    uint32 // the payload position after this frame
	header transport.Header
	inline [inlineSize]byte
}

// ownBit marks a frame of the transport's own.
const ownBit = 1 << 31

// position counts slots in its high half and payload bytes in its low. Both wrap round.
type position uint64

func positionOf(slot, bytes uint32) position { return position(slot)<<32 | position(bytes) }
func (p position) slot() uint32              { return uint32(p >> 32) }
func (p position) bytes() uint32             { return uint32(p) }

// after returns the position that follows a frame with this much room in the payload ring.
func (p position) after(room uint32) position {
	start := p.bytes()
	if left := payloadSize - start%payloadSize; room > left {
		start += left
	}
	return positionOf(p.slot()+1, start+room)
}

func (p position) fits(head position) bool {
	return p.slot()-head.slot() <= slotCount && p.bytes()-head.bytes() <= payloadSize
}

// roomFor returns what a payload takes of the ring.
func roomFor(size uint32) uint32 {
	if size <= inlineSize {
		return 0
	}
	return (size + lineSize - 1) &^ (lineSize - 1)
}

func (b *inbox) payloadOf(s *slot, size, end uint32) []byte {
	if size <= inlineSize {
		return s.inline[:size]
	}
	return b.payload[(end-roomFor(size))%payloadSize:][:size]
}

// put appends a frame and returns the position after it, unless there is no room.
// It keeps the sender's claim up to date.
func (b *inbox) put(mine *claim, from transport.Peer, header transport.Header, payload []byte, flags uint32) (next position, ok bool) {
	size := uint32(len(payload))
	var tail position
	for {
		tail = position(b.tail.Load())
		next = tail.after(roomFor(size))
		if !next.fits(position(b.knownHead.Load())) {
			head := b.head.Load()
			if !next.fits(position(head)) {
				if uint64(tail) != b.tail.Load() {
					continue // head may have passed the tail that we read
				}
				mine.inbox = 0
				return next, false
			}
			b.knownHead.Store(head)
		}
		mine.slot = uint64(tail.slot())
		if b.tail.CompareAndSwap(uint64(tail), uint64(next)) {
			break
		}
	}
	s := &b.slots[tail.slot()%slotCount]
	// The owner is polling the slot's first line, and takes it back unless its stores come all together.
	var first, second uint64
	switch {
	case size == 8:
		first = binary.NativeEndian.Uint64(payload)
	case size > inlineSize:
		memcopy.Copy(b.payloadOf(s, size, next.bytes()), payload)
	case size > 0:
		var words [firstLineSize]byte
		copy(s.inline[firstLineSize:], payload[copy(words[:], payload):])
		first, second = binary.NativeEndian.Uint64(words[:]), binary.NativeEndian.Uint64(words[8:])
	}
	s.from, s.size, s.end, s.header = from, size|flags, next.bytes(), header
	binary.NativeEndian.PutUint64(s.inline[:], first)
	binary.NativeEndian.PutUint64(s.inline[8:], second)
	release.Store32(&s.stamp, tail.slot()+1)
	if b.asleep.Load() != 0 {
		b.ring()
	}
	return next, true
}

// filled returns the slot at a position if its frame is there.
func (b *inbox) filled(position uint32) *slot {
	if s := &b.slots[position%slotCount]; s.stamp.Load() == position+1 {
		return s
	}
	return nil
}

func (b *inbox) ring() {
	if b.asleep.Swap(0) != 0 {
		futexWake(&b.asleep)
	}
}
