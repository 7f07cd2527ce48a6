package engine

import "github.com/gorun-mpi/gorun/transport"

// The types here, and the requests that wrap them, stay within four words and four fields. Go keeps
// such values in registers, and copies larger ones in a way that stalls the processor.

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
	Source, Tag int32
	Size        int // the bytes that were sent, even if fewer had room
	Note        Note
}

func (v *Envelope) status(size int) Status { return Status{v.Source, v.Tag, size, v.Note} }

// Mode says when a send may complete.
type Mode uint8

const (
	Standard    Mode = iota // as soon as its buffer is free
	Synchronous             // not before a receive has matched it
)

// Buffer is the memory of one message: contiguous Bytes, or a Packer.
type Buffer struct {
	Bytes  []byte
	packer *Packer
}

// Packed returns the buffer of a Packer.
func Packed(packer Packer) Buffer { return Buffer{packer: &packer} }

// Packer is nil for contiguous bytes.
func (b Buffer) Packer() Packer {
	if b.packer == nil {
		return nil
	}
	return *b.packer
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
	if b.packer != nil {
		return b.Packer().Size()
	}
	return len(b.Bytes)
}
