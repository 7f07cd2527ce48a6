package engine

import "github.com/gorun-mpi/gorun/transport"

// Wildcards for a receive.
const (
	AnySource                = -1
	AnyTag                   = -2
	AnyPeer   transport.Peer = -1 // goes with AnySource
)

// Envelope is what a receive matches a message by.
type Envelope struct {
	Context uint64
	Source  int32 // the sender's rank in the communicator
	Tag     int32
	Note    Note // travels with the message and takes no part in matching
}

// Note is the few header bytes by which ranks check that they are in the same collective.
type Note struct {
	A uint64
	B uint32
	C uint16
}

// Status describes a message.
type Status struct {
	Envelope
	Size int // the bytes that were sent, even if fewer had room
}

// Mode says when a send may complete.
type Mode uint8

const (
	Standard    Mode = iota // as soon as its buffer is free
	Synchronous             // not before a receive has matched it
)

// Buffer is the memory of one message: contiguous Bytes or, if it is set, a Packer.
type Buffer struct {
	Bytes  []byte
	Packer Packer
}

// Packer is memory that is not one run of bytes, such as a derived datatype's or a device's.
// Offsets count packed bytes, ascend, and may fall anywhere; a chunk may be packed twice.
// The engine calls it under its lock, from any goroutine.
type Packer interface {
	Size() int
	Pack(dst []byte, offset int) error
	Unpack(src []byte, offset int) error
}

// Size is the buffer's length in packed bytes.
func (b Buffer) Size() int {
	if b.Packer != nil {
		return b.Packer.Size()
	}
	return len(b.Bytes)
}
