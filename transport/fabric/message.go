package fabric

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/binary"

	"github.com/gorun-mpi/gorun/transport"
)

// message is what one send carries.
type message struct {
	token    uint64 // shows that the sender is of this job; see tokenFor
	from     transport.Peer
	kind     uint32
	sequence uint32 // of a frame, in steps of sequenceStep; providers may complete out of order
	header   transport.Header
	payload  []byte
}

const (
	kindFrame  = iota
	kindHello  // the payload is the sender's address
	kindCredit // header.A is the cost of all frames delivered so far; it also answers a hello

	sequenceStep = 4 // leaves two bits for the kind

	prefixSize = 48
	maxPayload = slotSize - prefixSize
)

// encode writes the message to a buffer and returns its length.
func (m message) encode(buffer []byte) int {
	for i, word := range [...]uint64{m.token, uint64(m.from)<<32 | uint64(m.sequence|m.kind), m.header.A, m.header.B, m.header.C, m.header.D} {
		binary.LittleEndian.PutUint64(buffer[8*i:], word)
	}
	return prefixSize + copy(buffer[prefixSize:], m.payload)
}

func decode(b []byte) (message, bool) {
	if len(b) < prefixSize {
		return message{}, false
	}
	word := func(i int) uint64 { return binary.LittleEndian.Uint64(b[8*i:]) }
	m := message{
		token:    word(0),
		from:     transport.Peer(word(1) >> 32),
		kind:     uint32(word(1)) % sequenceStep,
		sequence: uint32(word(1)) &^ (sequenceStep - 1),
		header:   transport.Header{A: word(2), B: word(3), C: word(4), D: word(5)},
		payload:  b[prefixSize:],
	}
	return m, m.from >= 0 && m.kind <= kindCredit
}

// tokenFor is good for one direction of one pair, so a stranger who is sent one can do little with it.
func tokenFor(secret [32]byte, from, to transport.Peer) uint64 {
	mac := hmac.New(sha256.New, secret[:])
	mac.Write(binary.LittleEndian.AppendUint64([]byte("fabric"), uint64(from)<<32|uint64(to)))
	return binary.LittleEndian.Uint64(mac.Sum(nil))
}
