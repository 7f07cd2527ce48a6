package model

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"unsafe"

	"github.com/gorun-mpi/gorun/runtime/core"
	"github.com/gorun-mpi/gorun/runtime/engine"
)

// layout is a kind of buffer.
type layout int

const (
	plain layout = iota
	packed
	allocated
	layouts
)

// memory is a buffer of some layout.
type memory struct {
	bytes  []byte
	layout layout
	rt     *core.Runtime
}

func newMemory(rt *core.Runtime, l layout, size int) (m memory, err error) {
	if m.layout, m.rt = l, rt; l == allocated {
		m.bytes, err = rt.Alloc(size)
	} else {
		m.bytes = make([]byte, size)
	}
	return m, err
}

func (m memory) buffer() engine.Buffer {
	if m.layout == packed {
		return engine.Packed(m)
	}
	return engine.Buffer{Bytes: m.bytes}
}

func (m memory) Size() int { return len(m.bytes) }

func (m memory) Pack(dst []byte, offset int) error {
	copy(dst, m.bytes[offset:offset+len(dst)])
	return nil
}

func (m memory) Unpack(src []byte, offset int) error {
	copy(m.bytes[offset:offset+len(src)], src)
	return nil
}

// release scribbles on the memory first, so that a transfer that still reads it gives wrong data.
func (m memory) release() error {
	if clear(m.bytes); m.layout == allocated {
		return m.rt.Free(unsafe.SliceData(m.bytes))
	}
	return nil
}

func fill(data []byte, serial uint64) {
	var seed [32]byte
	binary.LittleEndian.PutUint64(seed[:], serial)
	_, _ = rand.NewChaCha8(seed).Read(data) // it cannot fail
}

// holds reports whether data is a message followed by untouched zeros.
func holds(data []byte, serial uint64, size int) bool {
	want := make([]byte, len(data))
	fill(want[:size], serial)
	return bytes.Equal(data, want)
}
