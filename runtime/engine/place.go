package engine

import "github.com/gorun-mpi/gorun/transport"

// Place says where a frame's payload belongs. It is part of [transport.Placer].
//
// A whole message has to be matched for that, so from here on it is treated as one that has begun.
func (e *Engine) Place(from transport.Peer, header *transport.Header, length int) []byte {
	p := e.peer(from)
	if p.lost != nil {
		return nil
	}
	var r *request
	switch frameKind(header.D >> kindShift & kindMask) {
	case frameWhole:
		e.offer = offer{size: int64(length)}
		if e.onAnnounced(p, frameBegin, envelopeIn(*header), e.offer.bytes()) {
			header.D += uint64(frameMore-frameWhole) << kindShift
			r = p.receiving
		}
	case frameMore:
		r = p.receiving
	case frameData:
		r = e.expecting(p, header.A, filling)
	default:
	}
	if r == nil || r.buffer.Packer() != nil || r.moved+length > min(r.length, len(r.buffer.Bytes)) {
		return nil
	}
	return r.buffer.Bytes[r.moved : r.moved+length]
}
