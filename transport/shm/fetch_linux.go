package shm

import (
	"slices"
	"sync/atomic"
	"unsafe"

	"github.com/gorun-mpi/gorun/transport"
)

// The receiver of a long message fetches it, and invites the sender to help. So two CPUs copy if the
// sender is waiting, and nobody waits for a sender that is computing. How they share the work depends
// on where the message lies: in the memory file (split_linux.go) or in private memory (relay_linux.go).
//
// An exposed region is {address, offset in the memory file or 0, serial number}. Buffers reach this
// package through an interface, so they are on Go's heap or outside Go, and do not move.
const (
	leastFetch  = 2 * frameSize // of private memory; less is sent sooner as the engine's frames
	worthWaking = 2 << 20       // copying this much takes longer than a sleeping sender does to wake
)

// The transport's own frames have their kind in the header's A.
const (
	invitationFrame = iota // the payload is a plan
	relayFrame             // B: the fetch's number, C: the payload's offset
)

// sharedCopy is the state of the fetch that an inbox's owner is making.
type sharedCopy struct {
	// The owner stores this to begin a split, and both sides claim chunks by compare-and-swap.
	// It holds the fetch's number, the first unclaimed chunk, and the one past the last.
	chunks atomic.Uint64

	// The owner zeroes these before it stores chunks. The sender adds 1 to helped once it is done with
	// a chunk. If it could not copy it, it first stores the chunk's number plus 1 in failed, and takes no more.
	helped, failed atomic.Uint32

	// The owner stores a relayed fetch's number, and how many of its frames it no longer needs.
	unneeded atomic.Uint64
}

// copier is an endpoint's part in fetches, on either side.
type copier struct {
	fetches     []*fetch // the first is under way
	spare       []*fetch
	lastFetch   uint32
	invitations []invitation
	exposed     map[uint64][]byte
	lastExposed uint64
	windows     windows
}

// plan is a fetch as both sides see it.
type plan struct {
	number   uint32
	size     int
	src, dst transport.Region
}

func (p *plan) bytes() []byte { return unsafe.Slice((*byte)(unsafe.Pointer(p)), unsafe.Sizeof(*p)) }

func (p *plan) relayed() bool { return p.src[1] == 0 }

type fetch struct {
	plan
	relay
	from    *link
	buffer  []byte
	ticket  uint64
	invited bool
	claimed int // chunks of a split that the receiver has taken
	err     error
}

type invitation struct {
	plan
	from   *link
	buffer []byte
	sent   int // of a relay
}

func (e *endpoint) regionOf(buffer []byte) transport.Region {
	return transport.Region{addressOf(buffer), e.locate(buffer)}
}

func (l *link) Expose(buffer []byte) (transport.Region, bool) {
	e := l.endpoint
	region := e.regionOf(buffer)
	if region[1] == 0 && len(buffer) <= leastFetch {
		return region, false
	}
	e.lastExposed++
	region[2], e.exposed[e.lastExposed] = e.lastExposed, buffer
	return region, true
}

func (l *link) Conceal(region transport.Region) {
	e := l.endpoint
	delete(e.exposed, region[2])
	e.invitations = slices.DeleteFunc(e.invitations, func(v invitation) bool { return v.src[2] == region[2] })
}

func (l *link) Fetch(dst []byte, from transport.Region, ticket uint64) {
	e := l.endpoint
	var f *fetch
	if last := len(e.spare) - 1; last >= 0 {
		f, e.spare = e.spare[last], e.spare[:last]
	} else {
		f = new(fetch)
	}
	*f = fetch{plan: plan{size: len(dst), src: from, dst: e.regionOf(dst)}, from: l, buffer: dst, ticket: ticket}
	if e.fetches = append(e.fetches, f); len(e.fetches) == 1 {
		e.beginFetch(f)
	}
	e.rouse()
}

func (e *endpoint) beginFetch(f *fetch) {
	e.lastFetch = max(e.lastFetch+1, 1)
	if f.number = e.lastFetch; f.relayed() {
		e.beginRelay(f)
	} else {
		e.beginSplit(f)
	}
}

func (f *fetch) worthHelp() bool { return f.size > worthWaking || f.from.inbox.asleep.Load() == 0 }

func (f *fetch) invite() {
	f.invited = f.from.put(transport.Header{A: invitationFrame}, f.bytes(), ownBit)
}

func (e *endpoint) endFetch() {
	f := e.fetches[0]
	ticket, err := f.ticket, f.err
	*f = fetch{}
	if e.fetches, e.spare = slices.Delete(e.fetches, 0, 1), append(e.spare, f); len(e.fetches) > 0 {
		e.beginFetch(e.fetches[0])
	}
	e.sink.Fetched(ticket, err)
}

// copySome copies at most one chunk, and reports whether it got anywhere. Sending comes first:
// a buffer that another CPU has read is slow to write again.
func (e *endpoint) copySome() bool {
	for i := range e.invitations {
		if e.help(i) {
			return true
		}
	}
	if len(e.fetches) == 0 {
		return false
	}
	if f := e.fetches[0]; f.relayed() {
		return e.overtakeRelay(f)
	}
	return e.advanceSplit(e.fetches[0])
}

// help works on one invitation, and drops it when nothing is left to do.
func (e *endpoint) help(i int) bool {
	v := &e.invitations[i]
	var worked, more bool
	if v.relayed() {
		worked, more = v.relayNext()
	} else {
		worked, more = true, v.copyChunk()
	}
	if !more {
		e.invitations = slices.Delete(e.invitations, i, i+1)
	}
	return worked || !more
}

func (e *endpoint) onOwnFrame(from transport.Peer, header transport.Header, payload []byte) {
	if header.A == relayFrame {
		e.onRelayed(uint32(header.B), int(header.C), payload)
		return
	}
	v := invitation{from: e.links[from]}
	copy(v.bytes(), payload)
	if v.buffer = e.exposed[v.src[2]]; v.from != nil && len(v.buffer) >= v.size {
		e.invitations = append(e.invitations, v)
	}
}

// dropCopies gives up the fetches and invitations whose peers are gone.
func (e *endpoint) dropCopies(gone func(*link) bool) {
	e.invitations = slices.DeleteFunc(e.invitations, func(v invitation) bool { return gone(v.from) })
	if len(e.fetches) == 0 {
		return
	}
	first := e.fetches[0]
	if gone(first.from) && !first.relayed() {
		e.stopSplit(first)
	}
	e.fetches = slices.DeleteFunc(e.fetches, func(f *fetch) bool { return gone(f.from) })
	if len(e.fetches) > 0 && e.fetches[0] != first {
		e.beginFetch(e.fetches[0])
	}
}
