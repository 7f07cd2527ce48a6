package shm

import (
	"math"
	"runtime"
	"time"

	"github.com/gorun-mpi/gorun/internal/memcopy"
)

// A message that lies in the memory file is copied once, in chunks. If the receiver's buffer is in
// the file too, the sender takes chunks as well. The lower peer works from the front and the higher
// from the back, whoever sends, so data that goes to and fro stays in the cache that it was in.
const (
	leastChunk   = 64 << 10
	usualChunks  = 16      // each is claimed through a cache line that both sides write
	longestChunk = 1 << 20 // unless there would be too many to count
)

func (p *plan) chunkSize() int {
	return wholePages(max(leastChunk, min(p.size/usualChunks, longestChunk), p.size/math.MaxUint16+1))
}

func (p *plan) chunks() int { return (p.size + p.chunkSize() - 1) / p.chunkSize() }

// chunkOf returns one chunk of a buffer, and its offset.
func (p *plan) chunkOf(buffer []byte, chunk int) ([]byte, uint64) {
	offset := chunk * p.chunkSize()
	return buffer[offset:min(offset+p.chunkSize(), p.size)], uint64(offset)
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

func (l *link) higher() bool { return l.endpoint.config.Self > l.peer }

func (e *endpoint) beginSplit(f *fetch) {
	shared := &e.inbox.copying
	shared.helped.Store(0)
	shared.failed.Store(0)
	shared.chunks.Store(uint64(f.number)<<32 | uint64(f.chunks()))
	if f.dst[1] != 0 && f.chunks() > 1 && f.worthHelp() {
		f.invite() // without room for it we do without help
	}
}

func (e *endpoint) advanceSplit(f *fetch) bool {
	shared := &e.inbox.copying
	chunk, copied := shared.claimChunk(f.number, f.dst[1] != 0 && f.from.higher())
	if copied {
		f.claimed++
		e.copyChunk(f, chunk)
	}
	if f.claimed+int(shared.helped.Load()) != f.chunks() {
		return copied
	}
	if failed := shared.failed.Load(); failed != 0 {
		e.copyChunk(f, int(failed-1))
	}
	e.endFetch()
	return true
}

func (e *endpoint) copyChunk(f *fetch, chunk int) {
	if f.err == nil {
		part, offset := f.chunkOf(f.buffer, chunk)
		f.err = e.copyWithFile(f.src[1]+offset, part, false)
	}
}

// copyChunk copies a chunk for the receiver, and reports whether to try another.
func (v *invitation) copyChunk() bool {
	box := v.from.inbox
	chunk, ok := box.copying.claimChunk(v.number, v.from.higher())
	if !ok {
		return false
	}
	part, offset := v.chunkOf(v.buffer, chunk)
	err := v.from.endpoint.copyWithFile(v.dst[1]+offset, part, true)
	if err != nil {
		box.copying.failed.Store(uint32(chunk + 1))
	}
	if box.copying.helped.Add(1); box.asleep.Load() != 0 {
		box.ring()
	}
	return err == nil
}

// copyWithFile copies between local and the memory file at an offset: to it if outward, else from it.
func (e *endpoint) copyWithFile(offset uint64, local []byte, outward bool) error {
	for len(local) > 0 {
		remote, err := e.windows.onto(e.hostFile, offset, len(local))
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

// stopSplit leaves the sender no more chunks, and waits while it may be writing one.
func (e *endpoint) stopSplit(f *fetch) {
	shared := &e.inbox.copying
	state := shared.chunks.Swap(0)
	claimed := f.chunks() - f.claimed - int(uint16(state)-uint16(state>>16))
	const deathSeen = time.Second // by then a peer that we cannot watch is taken to be as dead as it is said to be
	for start := time.Now(); int(shared.helped.Load()) != claimed; runtime.Gosched() {
		if p := &f.from.process; p.probe(f.from.address) == nil && !p.alive() || p.refusal != nil && time.Since(start) > deathSeen {
			return
		}
	}
}
