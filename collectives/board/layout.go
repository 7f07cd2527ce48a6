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

	// A cell is the line in which one member announces its work on one step. It starts with room for
	// a part of Inline bytes. It ends in a stamp, which is stored after the data that it announces
	// and loaded before them.
	Inline = line - 8
)

// A counter has two lines to itself, because processors fetch lines in pairs.
type counter struct {
	atomic.Uint64
	_ [2*line - 8]byte
}

// layout is the shared memory, which starts as zeros. Only a member writes its own entries.
type layout struct {
	memory []byte

	slots    []slot          // for a pair
	sleepers *counter        // how many members are asleep; they all write it
	finished []counter       // for each member, the steps that it will not touch again
	tallies  []counter       // arrivals at each meeting point; anyone adds, and the last resets
	waits    []counter       // for each member, a name for its latest wait
	asleep   []atomic.Uint64 // for each member, where the word that it sleeps on is, or zero
	cpus     []atomic.Int32  // where each member was last seen

	// Where these begin in memory.
	cells int // depth lines for each member
	ring  int // the steps' longer parts, one after another
}

// Size returns how much memory a board needs whose ring holds so many bytes.
func Size(members, ring int) int {
	return roundUp(members*depth*line+(2+3*members)*2*line+members*(8+4), page) + ring
}

// carve lays a board out in page-aligned memory.
func carve(memory []byte, members int) layout {
	rest := memory[2*line+members*depth*line:]
	whole := memory
	return layout{
		memory:   whole,
		slots:    take[slot](&memory, 4),
		cells:    2 * line,
		sleepers: &take[counter](&rest, 1)[0],
		finished: take[counter](&rest, members),
		tallies:  take[counter](&rest, members),
		waits:    take[counter](&rest, members),
		asleep:   take[atomic.Uint64](&rest, members),
		cpus:     take[atomic.Int32](&rest, members),
		ring:     Size(members, 0),
	}
}

// take cuts count values, which hold no pointers, from the front of memory.
func take[T any](memory *[]byte, count int) []T {
	size := count * int(unsafe.Sizeof(*new(T)))
	values := unsafe.Slice((*T)(unsafe.Pointer(&(*memory)[:size][0])), count)
	*memory = (*memory)[size:]
	return values
}

func (l *layout) wordAt(offset int) *atomic.Uint64 {
	return (*atomic.Uint64)(unsafe.Pointer(&l.memory[offset]))
}

// offsetOf names a word in the same way for every member, wherever each has mapped the board.
func (l *layout) offsetOf(word *atomic.Uint64) uint64 {
	return uint64(uintptr(unsafe.Pointer(word)) - uintptr(unsafe.Pointer(&l.memory[0])))
}

func roundUp(n, unit int) int { return (n + unit - 1) / unit * unit }
