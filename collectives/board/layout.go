package board

import (
	"sync/atomic"
	"unsafe"
)

const (
	line = 64 // bytes in a cache line
	page = 4096

	// depth is how many steps a member may be ahead of the slowest.
	depth = 32

	// Inline is the longest part that travels in the cache line that announces it.
	Inline = line - 8
)

// A cell is where one member announces its work on one step. The stamp is stored after the data
// that it announces and loaded before them. Data come first, so that they have a line's alignment.
type cell struct {
	data  [Inline]byte
	stamp atomic.Uint64
}

// A counter has two lines to itself, because processors fetch lines in pairs.
type counter struct {
	atomic.Uint64
	_ [2*line - 8]byte
}

// layout is the shared memory, which starts as zeros.
type layout struct {
	sleepers *counter  // how many of the asleep words are set
	finished []counter // for each member, the steps that it will not touch again; it alone writes
	tallies  []counter // arrivals at each meeting point; anyone adds, and the last resets
	cells    []cell    // depth for each member

	// For each member, the offset of the word that it sleeps on, or zero. It alone writes.
	asleep []atomic.Uint64

	ring []byte // the steps' longer parts, one after another
}

// Size returns how much memory a board needs whose ring holds so many bytes.
func Size(members, ring int) int {
	return roundUp((1+2*members)*2*line+members*depth*line+members*8, page) + ring
}

// carve lays a board out in page-aligned memory.
func carve(memory []byte, members int) layout {
	rest := memory
	return layout{
		sleepers: &take[counter](&rest, 1)[0],
		finished: take[counter](&rest, members),
		tallies:  take[counter](&rest, members),
		cells:    take[cell](&rest, members*depth),
		asleep:   take[atomic.Uint64](&rest, members),
		ring:     memory[Size(members, 0):],
	}
}

// take cuts count values, which hold no pointers, from the front of memory.
func take[T any](memory *[]byte, count int) []T {
	size := count * int(unsafe.Sizeof(*new(T)))
	values := unsafe.Slice((*T)(unsafe.Pointer(&(*memory)[:size][0])), count)
	*memory = (*memory)[size:]
	return values
}

// offsetOf names a word in the same way for every member, wherever each has mapped the board.
func (l *layout) offsetOf(word *atomic.Uint64) uint64 {
	return uint64(uintptr(unsafe.Pointer(word)) - uintptr(unsafe.Pointer(l.sleepers)))
}

func roundUp(n, unit int) int { return (n + unit - 1) / unit * unit }
