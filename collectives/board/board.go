// Package board lets the ranks of one host work on a collective in shared memory.
// It is not part of the public API.
//
// The members of a board all go through the same sequence of steps. A step has memory, cut into
// parts, and a cell for each member. A member writes a part, and posts in its cell that it has
// reached a phase of the step. Others await that post and then read. Once every member has
// finished a step, its cells and memory serve a later one.
//
// Every shared word is a Go atomic, so all members see one order of stores and loads.
package board

import "sync/atomic"

// Board is one member's view of a board. One goroutine uses it at a time.
type Board struct {
	layout
	host    Host
	member  int
	glances int  // before a wait thinks of giving up the CPU
	paired  bool // there are two members, with a CPU each

	begun    uint64 // steps
	freed    uint64 // steps that every member is known to have finished
	head     uint64 // bytes of the ring handed out, over all laps
	capacity uint64 // of the ring
	step     Step
	starts   [depth]uint64 // where in those bytes each recent step began

	pair     pair
	wait     wait
	cpu      int32
	lingered uint // how many waits did not end at once
}

// Host is what a board needs of the runtime.
type Host interface {
	// Await returns once the condition is ready, or with an error if it never will be.
	Await(condition Condition) error

	// Nudge makes a member that sleeps in Await look at its condition again.
	Nudge(member int)

	// Yield lets another member have this one's CPU.
	Yield()

	// Contended reports whether other processes have been wanting this member's CPU.
	Contended() bool

	// CPU returns the number of the CPU that this member runs on, or -1 if that is unknown or
	// if ranks that are not members may want it.
	CPU() int

	// Digest sums up the collective calls so far. Members see each other's posts only while
	// their digests are equal, so ranks that disagree wait instead of reading the wrong data.
	Digest() uint64
}

// New returns a member's view of memory, which was all zeros before any member used it. The ring
// within it is a power of two long. Members that are crowded have to take turns on the CPUs.
func New(memory []byte, member, members int, crowded bool, host Host) *Board {
	b := &Board{layout: carve(memory, members), host: host, member: member, glances: glances}
	if crowded {
		b.glances = 1
	}
	b.paired, b.capacity, b.wait.board = members == 2 && !crowded, uint64(len(memory)-b.ring), b
	return b
}

// Room returns the longest that each of a step's parts may be. Two such steps can be open at once.
func (b *Board) Room(parts int) int { return max(int(b.capacity)/2/parts&^(line-1), Inline) }

// A Step is one member's handle on a step, until it begins the next.
type Step struct {
	stamp uint64 // of phase zero
	size  int    // of a part

	// Where in memory member 0's cell and part are, and how far it is from one part to the next.
	cells, part, stride int
}

// A stamp holds some of the step's number, some of the digest, and the phase.
const (
	phaseBits  = 10
	digestBits = 28

	// MaxPhase is the last phase that a step can have. The first is 1.
	MaxPhase = 1<<phaseBits - 1
)

// Begin starts the next step. It has one part of size bytes, or one for each member.
func (b *Board) Begin(size, parts int) (*Step, error) {
	s, number, start := &b.step, b.begun, b.head
	s.stamp, s.size = (number<<digestBits|b.host.Digest()>>(64-digestBits))<<phaseBits, size

	s.cells = b.cells + int(number%depth)*line
	if s.part, s.stride = s.cells, depth*line; size > Inline {
		start = b.allot(s, parts)
	}
	for b.freed < number && (number-b.freed >= depth || b.head-b.starts[b.freed%depth] > b.capacity) {
		if err := b.reclaim(); err != nil {
			return nil, err
		}
	}
	b.starts[number%depth] = start
	b.begun++
	return s, nil
}

// Short steps go round only the start of the ring, so that they touch few pages.
const shortLap = 256 << 10

// allot places a step's parts in the ring, and returns where they start.
func (b *Board) allot(s *Step, parts int) (start uint64) {
	stride := roundUp(s.size, line)
	length := uint64(stride * parts)
	start = b.head
	if used := start & (b.capacity - 1); used+length > min(b.capacity, max(depth*length, shortLap)) {
		start += b.capacity - used
	}
	b.head, s.part, s.stride = start+length, b.ring+int(start&(b.capacity-1)), stride
	if parts == 1 {
		s.stride = 0
	}
	return start
}

// reclaim waits until every member has finished one more step than was known.
func (b *Board) reclaim() error {
	least := b.begun
	for member := range b.finished {
		word := &b.finished[member].Uint64
		if word.Load() <= b.freed {
			if err := b.await(word, b.freed+1, 1<<63, ^b.freed); err != nil {
				return err
			}
		}
		least = min(least, word.Load())
	}
	b.freed = least
	return nil
}

// Part returns a member's part of a step. In a step of one part, it is where that member reads
// or leaves that part: short ones move from cell to cell, and long ones stay in place.
func (b *Board) Part(s *Step, member int) []byte {
	at := s.part + member*s.stride
	return b.memory[at : at+s.size]
}

// Cell returns the bytes that travel with a member's post, in a step whose parts are too long to.
func (b *Board) Cell(s *Step, member int) []byte {
	return b.memory[s.cells+member*depth*line:][:Inline]
}

// Post announces that this member has reached a phase of a step.
func (b *Board) Post(s *Step, phase int) { b.PostFor(s, b.member, phase) }

// PostFor posts in the cell of a member that has left it to this one to carry on.
func (b *Board) PostFor(s *Step, member, phase int) {
	b.publish(b.stampOf(s, member), s.stamp+uint64(phase))
}

// Await returns once a member has posted a phase of a step, or a later one.
func (b *Board) Await(s *Step, member, phase int) error {
	least := s.stamp + uint64(phase)
	return b.await(b.stampOf(s, member), least, uint64(MaxPhase-phase), least^uint64(member+1)<<48)
}

// AwaitKeenly is Await for a member that the others will wait for next. It keeps its CPU for a while,
// unless that is the one that the poster needs.
func (b *Board) AwaitKeenly(s *Step, member, phase int) error {
	if b.cpu >= 0 && b.cpus[member].Load() != b.cpu {
		watch(b.stampOf(s, member), s.stamp+uint64(phase), uint64(MaxPhase-phase), hold)
	}
	return b.Await(s, member, phase)
}

// AwaitAll is Await for all the other members, each of which must post for itself.
func (b *Board) AwaitAll(s *Step, phase int) error {
	least := s.stamp + uint64(phase)
	for member := range b.finished {
		if member != b.member {
			if err := b.await(b.stampOf(s, member), least, uint64(MaxPhase-phase), least); err != nil {
				return err
			}
		}
	}
	b.freed = b.begun - 1
	return nil
}

// Arrive counts this member in at a meeting point, of which there is one for each member, and
// reports whether it is the last of those expected. Nobody may come again before the last has come.
func (b *Board) Arrive(point, expected int) (last bool) {
	tally := &b.tallies[point]
	if tally.Add(1) != uint64(expected) {
		return false
	}
	tally.Store(0)
	return true
}

// Finish says that this member will not touch its latest step again.
func (b *Board) Finish() { b.publish(&b.finished[b.member].Uint64, b.begun) }

func (b *Board) stampOf(s *Step, member int) *atomic.Uint64 {
	return b.wordAt(s.cells + member*depth*line + Inline)
}
