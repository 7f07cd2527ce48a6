package engine

import "math/bits"

// message has arrived, or begun to, before a receive was ready for it.
type message struct {
	envelope Envelope
	from     *peer
	offer    offer  // the size, and for a rendezvous how to ask for the data
	data     []byte // of an eager message, what has arrived
	err      error  // why the rest never will

	entries      [patterns]entry[message]
	older, newer *message
}

func (m *message) status() Status { return m.envelope.status(int(m.offer.size)) }

func (m *message) eager() bool { return m.offer.send == 0 }

// messagePool recycles messages with their memory, in classes by powers of two.
type messagePool struct {
	free [bits.UintSize][]*message
	held int
}

const (
	smallestPayload = 64
	poolLimit       = 8 << 20 // bytes kept for reuse
)

func classOf(size int) int { return bits.Len(uint(max(size, smallestPayload) - 1)) }

// get returns a message with room for a payload.
func (p *messagePool) get(room int) *message {
	class := classOf(room)
	last := len(p.free[class]) - 1
	if last < 0 {
		return &message{data: make([]byte, 0, 1<<class)}
	}
	m := p.free[class][last]
	p.free[class][last] = nil
	p.free[class] = p.free[class][:last]
	p.held -= cost(cap(m.data))
	return m
}

func (p *messagePool) put(m *message) {
	if p.held >= poolLimit {
		return
	}
	m.data, m.err = m.data[:0], nil
	class := classOf(cap(m.data))
	p.free[class] = append(p.free[class], m)
	p.held += cost(cap(m.data))
}
