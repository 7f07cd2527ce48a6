package shm

import (
	"runtime"
	"slices"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/gorun-mpi/gorun/internal/memcopy"
	"github.com/gorun-mpi/gorun/transport"
)

// A fetch is copied in chunks. The receiver takes them from the front, and invites the sender to
// take them from the back. So two CPUs copy if the sender is waiting, and nobody waits for a sender
// that is computing.
//
// An exposed region is {address, offset in the memory file or 0, serial number}. Buffers reach this package
// through an interface, so they are on Go's heap or outside Go, and do not move.
var (
	eagerSize  = tune("EAGER", 64<<10)
	directSize = tune("DIRECT", 64<<10)
	leastChunk = tune("LEAST", 32<<10)
	usualChunk = tune("CHUNK", 256<<10)
)

const mostChunks = 1<<16 - 1

// sharedCopy is the state of the fetch that an inbox's owner is making.
type sharedCopy struct {
	// The owner stores this to begin a fetch, and both sides claim chunks by compare-and-swap.
	// It holds the fetch's number, the first unclaimed chunk, and the one past the last.
	chunks atomic.Uint64

	// The owner zeroes these before it stores chunks. The sender then sets failed if it could not
	// copy the chunk that it last claimed, and adds 1 to helped once it is done with each.
	helped, failed atomic.Uint32
}

// claimChunk takes an unclaimed chunk of a fetch, if any is left.
func (c *sharedCopy) claimChunk(number uint32, fromBack bool) (chunk int, ok bool) {
	for {
		state := c.chunks.Load()
		front, back := int(uint16(state>>16)), int(uint16(state))
		if uint32(state>>32) != number || front == back {
			return 0, false
		}
		if fromBack && c.chunks.CompareAndSwap(state, state-1) {
			return back - 1, true
		}
		if !fromBack && c.chunks.CompareAndSwap(state, state+1<<16) {
			return front, true
		}
	}
}

// copier is an endpoint's part in direct copies.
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

type fetch struct {
	plan
	from   *link
	buffer []byte
	ticket uint64
	err    error
}

type invitation struct {
	plan
	from transport.Peer
}

func (p *plan) chunkSize() int {
	size := max(min(p.size/2, usualChunk), leastChunk, p.size/mostChunks+1)
	return wholePages(size)
}

func (p *plan) chunks() int { return (p.size + p.chunkSize() - 1) / p.chunkSize() }

// chunkOf returns one chunk of a buffer, and its offset.
func (p *plan) chunkOf(buffer []byte, chunk int) ([]byte, uint64) {
	offset := chunk * p.chunkSize()
	return buffer[offset:min(offset+p.chunkSize(), p.size)], uint64(offset)
}

func (p *plan) bytes() []byte { return unsafe.Slice((*byte)(unsafe.Pointer(p)), unsafe.Sizeof(*p)) }

func (e *endpoint) regionOf(buffer []byte) transport.Region {
	return transport.Region{addressOf(buffer), e.locate(buffer)}
}

func (l *link) Expose(buffer []byte) (transport.Region, bool) {
	e := l.endpoint
	region := e.regionOf(buffer)
	if region[1] == 0 && len(buffer) <= directSize {
		return region, false
	}
	e.lastExposed++
	region[2], e.exposed[e.lastExposed] = e.lastExposed, buffer
	return region, true
}

func (l *link) Conceal(region transport.Region) { delete(l.endpoint.exposed, region[2]) }

func (l *link) Fetch(dst []byte, from transport.Region, ticket uint64) {
	e := l.endpoint
	var f *fetch
	if last := len(e.spare) - 1; last >= 0 {
		f, e.spare = e.spare[last], e.spare[:last]
	} else {
		f = new(fetch)
	}
	*f = fetch{plan: plan{size: len(dst), src: from, dst: e.regionOf(dst)}, from: l, buffer: dst, ticket: ticket}
	e.fetches = append(e.fetches, f)
	e.rouse()
}

// copySome copies at most one chunk, and reports whether it got anywhere.
func (e *endpoint) copySome() bool {
	return len(e.fetches) > 0 && e.advanceFetch(e.fetches[0]) || len(e.invitations) > 0 && e.help()
}

func (e *endpoint) advanceFetch(f *fetch) bool {
	shared := &e.inbox.copying
	if f.number == 0 {
		e.beginFetch(f)
	}
	if chunk, ok := shared.claimChunk(f.number, false); ok {
		f.copyChunk(chunk)
		if state := shared.chunks.Load(); uint16(state>>16) != uint16(state) {
			return true
		}
	}
	back := int(uint16(shared.chunks.Load()))
	if int(shared.helped.Load()) != f.chunks()-back {
		return false
	}
	if shared.failed.Load() != 0 {
		f.copyChunk(back)
	}
	ticket, err := f.ticket, f.err
	*f = fetch{}
	e.fetches, e.spare = slices.Delete(e.fetches, 0, 1), append(e.spare, f)
	e.sink.Fetched(ticket, err)
	return true
}

func (e *endpoint) beginFetch(f *fetch) {
	e.lastFetch = max(e.lastFetch+1, 1)
	f.number = e.lastFetch
	shared := &e.inbox.copying
	shared.helped.Store(0)
	shared.failed.Store(0)
	shared.chunks.Store(uint64(f.number)<<32 | uint64(f.chunks()))
	if f.src[1] == 0 {
		f.err = f.from.process.probe(f.from.address)
	}
	if f.err == nil && f.chunks() > 1 && f.from.inbox.asleep.Load() == 0 || f.err == nil && f.size > 8*usualChunk {
		f.from.put(transport.Header{}, f.bytes(), invitationBit) // without room for it we do without help
	}
}

func (f *fetch) copyChunk(chunk int) {
	if f.err == nil {
		part, offset := f.chunkOf(f.buffer, chunk)
		f.err = f.from.copyWith(f.src, offset, part, false)
	}
}

// copyWith copies between local and the peer's region from an offset: to it if outward, else from it.
func (l *link) copyWith(region transport.Region, offset uint64, local []byte, outward bool) error {
	if region[1] == 0 {
		if err := l.process.probe(l.address); err != nil {
			return err
		}
		if outward {
			return l.process.write(local, region[0]+offset)
		}
		return l.process.read(local, region[0]+offset)
	}
	for e := l.endpoint; len(local) > 0; {
		remote, err := e.windows.onto(e.hostFile, region[1]+offset, len(local))
		if err != nil {
			return err
		}
		if outward {
			memcopy.Copy(remote, local)
		} else {
			memcopy.Copy(local, remote)
		}
		local, offset = local[len(remote):], offset+uint64(len(remote))
	}
	return nil
}

func (e *endpoint) onInvitation(from transport.Peer, payload []byte) {
	v := invitation{from: from}
	copy(v.bytes(), payload)
	// A peer makes one fetch at a time, so its earlier invitation has lapsed.
	e.invitations = slices.DeleteFunc(e.invitations, func(old invitation) bool { return old.from == from })
	e.invitations = append(e.invitations, v)
}

// help copies a chunk for a peer.
func (e *endpoint) help() bool {
	v := &e.invitations[0]
	l, buffer := e.links[v.from], e.exposed[v.src[2]]
	if len(buffer) >= v.size && l != nil && !l.dropped && (v.dst[1] != 0 || l.process.probe(l.address) == nil) {
		shared := &l.inbox.copying
		if chunk, ok := shared.claimChunk(v.number, true); ok {
			part, offset := v.chunkOf(buffer, chunk)
			err := l.copyWith(v.dst, offset, part, true)
			if err != nil {
				shared.failed.Store(1)
			}
			shared.helped.Add(1)
			if l.inbox.asleep.Load() != 0 {
				l.inbox.ring()
			}
			if err == nil {
				return true
			}
		}
	}
	e.invitations = slices.Delete(e.invitations, 0, 1)
	return true
}

func (e *endpoint) dropCopies(l *link) {
	if len(e.fetches) > 0 && e.fetches[0].from == l {
		e.stopFetch()
	}
	e.fetches = slices.DeleteFunc(e.fetches, func(f *fetch) bool { return f.from == l })
}

func (e *endpoint) abandonFetches() {
	if len(e.fetches) > 0 {
		e.stopFetch()
	}
	e.fetches = nil
}

// stopFetch leaves the sender no more chunks, and waits while it may be writing one.
func (e *endpoint) stopFetch() {
	f, shared := e.fetches[0], &e.inbox.copying
	if f.number == 0 {
		return
	}
	claimed := f.chunks() - int(uint16(shared.chunks.Swap(0)))
	const deathSeen = time.Second // by then a peer that we cannot watch is taken to be as dead as it is said to be
	for start := time.Now(); int(shared.helped.Load()) != claimed; runtime.Gosched() {
		if p := &f.from.process; p.probe(f.from.address) == nil && !p.alive() || p.refusal != nil && time.Since(start) > deathSeen {
			return
		}
	}
}
