package value

import (
	"bytes"
	"sync"
)

// A scratch is memory for encoded values, which is reused from call to call: allocating it afresh
// costs more than encoding and sending together.
type scratch struct{ outgoing, incoming bytes.Buffer }

var scratches = sync.Pool{New: func() any { return new(scratch) }}

func borrow() *scratch { return scratches.Get().(*scratch) }

func (s *scratch) release() {
	const largestKept = 64 << 20
	if s.outgoing.Cap()+s.incoming.Cap() <= largestKept {
		s.outgoing.Reset()
		scratches.Put(s)
	}
}

// room returns space to receive into, and takes back what it returned before.
func (s *scratch) room(length int) []byte {
	s.incoming.Grow(length)
	return s.incoming.AvailableBuffer()[:length]
}
