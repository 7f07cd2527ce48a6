package engine

import (
	"unsafe"

	"github.com/gorun-mpi/gorun/transport"
)

// A frame's kind says what its header's A, B and C mean. Request ids are their owner's.
//
//	eager, short:  whole
//	eager, long:   begin, more...
//	rendezvous:    offer -> the receiver fetches -> taken
//	               offer -> accept -> data...
//	               offer, cancel -> cancelled
type frameKind uint8

const (
	frameWhole     frameKind = iota // an envelope; the payload is the message
	frameBegin                      // an envelope; the payload is an offer, of which only the size counts
	frameMore                       // the next bytes of the message last begun
	frameOffer                      // an envelope; the payload is an offer
	frameAccept                     // A: the send, B: the receive, C: the bytes wanted
	frameData                       // A: the receive; its next bytes
	frameTaken                      // A: the send, which is complete
	frameSpoiled                    // A: the receive, or 0 for the message last begun; no more of it will come
	frameCancel                     // A, B: an envelope, C: the send to withdraw if still unmatched
	frameCancelled                  // A: the send
	frameEmpty                      // carries credit, or wakes its receiver
	frameSignal                     // the payload is for Config.OnSignal
	frameFlush                      // asks for frameFlushed
	frameFlushed
)

// The header's D holds the rest of the Note in its low 48 bits, and then these.
const (
	kindShift  = 48
	kindMask   = 0x7f
	hungryBit  = 1 << 55 // the sender is short of credit
	grantShift = 56      // credit returned, in units of creditUnit
)

func (k frameKind) header(a, b, c uint64) transport.Header {
	return transport.Header{A: a, B: b, C: c, D: uint64(k) << kindShift}
}

func (k frameKind) carrying(v *Envelope) transport.Header {
	header := k.header(v.Context, uint64(keyOf(v).address), v.Note.A)
	header.D |= uint64(v.Note.B) | uint64(v.Note.C)<<32
	return header
}

func envelopeIn(h transport.Header) Envelope {
	return Envelope{
		Context: h.A,
		Source:  int32(h.B >> 32),
		Tag:     int32(h.B),
		Note:    Note{A: h.C, B: uint32(h.D), C: uint16(h.D >> 32)},
	}
}

// offer announces a long message.
type offer struct {
	size    int64
	send    uint64 // 0 for an eager message
	exposed uint64 // 1 if region may be fetched from
	region  transport.Region
}

// bytes is the offer as it travels, which assumes that all hosts have one byte order.
func (o *offer) bytes() []byte { return unsafe.Slice((*byte)(unsafe.Pointer(o)), unsafe.Sizeof(*o)) }

// Deliver acts on one frame. It is part of [transport.Sink].
func (e *Engine) Deliver(from transport.Peer, header transport.Header, payload []byte) {
	e.received++
	p := e.peer(from)
	if p.lost != nil {
		return
	}
	p.credit += int(header.D>>grantShift) * creditUnit
	p.hungry = header.D&hungryBit != 0
	if kind := frameKind(header.D >> kindShift & kindMask); kind == frameWhole {
		e.onWhole(p, envelopeIn(header), payload)
	} else if !e.dispatch(p, kind, header, payload) {
		e.Broken(from, errMalformed)
	}
	e.repayIfHungry(p)
	if e.watchers > 0 {
		e.wakeWatchers()
	}
}

// dispatch reports whether the frame made sense.
func (e *Engine) dispatch(p *peer, kind frameKind, h transport.Header, payload []byte) bool {
	switch kind {
	case frameBegin, frameOffer:
		return e.onAnnounced(p, kind, envelopeIn(h), payload)
	case frameMore:
		return e.onMore(p, payload)
	case frameAccept:
		return e.onAccept(p, h.A, h.B, int(h.C))
	case frameData:
		return e.onData(p, h.A, payload)
	case frameSpoiled:
		return e.onSpoiled(p, h.A)
	case frameTaken:
		e.onTaken(p, h.A)
	case frameCancel:
		e.onCancel(p, key{h.A, address(h.B)}, h.C)
	case frameCancelled:
		e.onCancelled(p, h.A)
	case frameSignal:
		e.onSignal(p, payload)
	case frameFlush:
		p.leaving = true
		e.post(p, frameFlushed.header(0, 0, 0), nil)
	case frameFlushed:
		p.flushing = false
	case frameEmpty:
	default:
		return false
	}
	return true
}
