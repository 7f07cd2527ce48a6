package shm

import (
	"unsafe"

	"github.com/gorun-mpi/gorun/transport"
)

// guesser starts cache lines on their way between CPUs before they are needed, since a line's trip
// takes longer than all the code that a short message runs. It guesses that the next frame will be
// like the last. A wrong guess costs a trip and nothing else.
type guesser struct {
	lastLink *link    // on which a frame was last sent
	sentTo   position // in its inbox, after that frame
	sentSize uint32
	burst    bool // nothing has been polled for since
}

const (
	slotsAhead   = 3
	payloadAhead = 1024 // beyond that, the processor's own prefetching has caught on
)

// sent prepares for more frames, if they are coming in a row.
func (g *guesser) sent(l *link, next position, size uint32) {
	if g.lastLink, g.sentTo, g.sentSize = l, next, size; g.burst {
		g.prepare(slotsAhead)
	}
	g.burst = true
}

// received prepares for an answer, if the frame is from the peer that was last sent to.
func (g *guesser) received(from transport.Peer) {
	if g.lastLink != nil && g.lastLink.peer == from {
		g.prepare(0)
	}
}

func (g *guesser) prepare(ahead uint32) {
	box := g.lastLink.inbox
	s := unsafe.Pointer(&box.slots[(g.sentTo.slot()+ahead)%slotCount])
	if g.sentSize <= inlineSize {
		prefetchForWrite(s, uint32(unsafe.Offsetof(slot{}.inline))+g.sentSize)
		return
	}
	prefetchForWrite(s, 1)
	prefetchForWrite(unsafe.Pointer(&box.payload[g.sentTo.bytes()%payloadSize]), min(g.sentSize, payloadAhead))
}
