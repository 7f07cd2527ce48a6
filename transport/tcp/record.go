package tcp

import (
	"encoding/binary"
	"fmt"

	"github.com/gorun-mpi/gorun/transport"
)

// record is the prefix of each item on a stream. Padding follows it, and then length bytes of body.
type record struct {
	kind   uint32
	length int
	header transport.Header
}

const (
	kindFrame   = iota + 1 // a frame's header and payload
	kindRequest            // asks for the first header.B bytes of region header.A
	kindPiece              // the next bytes for the oldest open request
	kindRefusal            // ends the oldest open request
	kindGoodbye            // the sender is closing
)

const (
	prefixSize = 40

	// Padding makes each item whole cache lines long. The kernel packs what it is given end to end,
	// and copies up to a third slower if that shifts a body against the lines of the user's buffer.
	lineSize = 64

	// maxFrame is about the size at which a rendezvous costs as much as the copy that it saves.
	maxFrame = 256 << 10

	// maxPiece bounds how long a reply keeps other frames waiting. Each piece ends in a short
	// packet, which costs as much as a full one.
	maxPiece = 4 << 20
)

func (r record) appendTo(b []byte) []byte {
	b = binary.LittleEndian.AppendUint32(b, r.kind)
	b = binary.LittleEndian.AppendUint32(b, uint32(r.length))
	for _, word := range [...]uint64{r.header.A, r.header.B, r.header.C, r.header.D} {
		b = binary.LittleEndian.AppendUint64(b, word)
	}
	return append(b, make([]byte, r.bodyStart()-prefixSize)...)
}

func (r record) bodyStart() int { return prefixSize + -(prefixSize+r.length)&(lineSize-1) }

func parseRecord(b *[prefixSize]byte) (record, error) {
	le := binary.LittleEndian
	kind, length := le.Uint32(b[0:]), le.Uint32(b[4:])
	var limit uint32
	switch kind {
	case kindFrame:
		limit = maxFrame
	case kindPiece:
		limit = maxPiece
	}
	if kind < kindFrame || kind > kindGoodbye || length > limit {
		return record{}, fmt.Errorf("malformed record of kind %d and %d bytes", kind, length)
	}
	header := transport.Header{A: le.Uint64(b[8:]), B: le.Uint64(b[16:]), C: le.Uint64(b[24:]), D: le.Uint64(b[32:])}
	return record{kind, int(length), header}, nil
}
