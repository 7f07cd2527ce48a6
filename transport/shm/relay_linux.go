package shm

import (
	"time"

	"github.com/gorun-mpi/gorun/internal/memcopy"
	"github.com/gorun-mpi/gorun/internal/release"
	"github.com/gorun-mpi/gorun/transport"
)

// A sender relays a message in private memory through the receiver's inbox, frame by frame. The two
// copies run at once and in cache, and together take half as long as one by the kernel, which must
// pin every page. Whenever the frames stop coming, the receiver has the kernel read ahead, if it may.
// No process ever writes another's private memory.
const (
	relayGrace   = 5 * time.Microsecond // a sender that is in a call is heard from sooner
	crowdedGrace = time.Millisecond     // or within this, if it must wait its turn for a CPU
	readAhead    = 8 * frameSize
)

// relay is the receiver's account of a relayed fetch.
type relay struct {
	filled    int
	idleSince time.Time // zero while frames are coming
}

func (e *endpoint) beginRelay(f *fetch) {
	if f.worthHelp() || !e.canRead(f) {
		f.invite()
	}
}

func (e *endpoint) canRead(f *fetch) bool { return f.from.process.probe(f.from.address) == nil }

// relayNext sends the next frame, and reports whether there was room and whether more remain.
func (v *invitation) relayNext() (sent, more bool) {
	if unneeded := v.from.inbox.copying.unneeded.Load(); uint32(unneeded>>32) == v.number {
		v.sent = max(v.sent, int(uint32(unneeded))*frameSize)
	}
	if v.sent >= v.size {
		return false, false
	}
	header := transport.Header{A: relayFrame, B: uint64(v.number), C: uint64(v.sent)}
	end := min(v.sent+frameSize, v.size)
	if !v.from.put(header, v.buffer[v.sent:end], ownBit) {
		return false, true
	}
	v.sent = end
	return true, end < v.size
}

func (e *endpoint) onRelayed(number uint32, offset int, payload []byte) {
	if len(e.fetches) == 0 || e.fetches[0].number != number {
		return
	}
	f := e.fetches[0]
	if f.idleSince = (time.Time{}); offset != f.filled {
		return // we have read past it
	}
	if f.filled += memcopy.Copy(f.buffer[offset:], payload); f.filled == f.size {
		e.endFetch()
	}
}

// overtakeRelay reads the next stretch from the sender's memory, unless the sender is about to relay it.
func (e *endpoint) overtakeRelay(f *fetch) bool {
	if !e.canRead(f) {
		if !f.invited {
			f.invite()
		}
		return false
	}
	if f.invited {
		if f.idleSince.IsZero() {
			f.idleSince = time.Now()
		}
		if idle := time.Since(f.idleSince); idle < relayGrace || e.config.Crowded && idle < crowdedGrace {
			return !e.config.Crowded // to report no work is to yield the CPU
		}
	}
	end := min(f.filled+readAhead, f.size)
	release.Store64(&e.inbox.copying.unneeded, uint64(f.number)<<32|uint64((end+frameSize-1)/frameSize))
	f.err = f.from.process.read(f.buffer[f.filled:end], f.src[0]+uint64(f.filled))
	if f.filled = end; end == f.size || f.err != nil {
		e.endFetch()
	}
	return true
}
