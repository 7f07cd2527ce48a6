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

// Board is one member's view of a board. One goroutine uses it at a time.
type Board struct {
	layout
	host    Host
	member  int
	crowded bool

	begun  uint64        // steps
	freed  uint64        // steps that every member is known to have finished
	head   uint64        // bytes of the ring handed out, over all laps
	starts [depth]uint64 // where in those bytes each recent step began

	wait wait
}

// Host is what a board needs of the runtime.
type Host interface {
	// Await returns once the condition is ready, or with an error if it never will be.
	Await(condition Condition) error

	// Nudge makes a member that sleeps in Await look at its condition again.
	Nudge(member int)

	// Digest sums up the collective calls so far. Members see each other's posts only while
	// their digests are equal, so ranks that disagree wait instead of reading the wrong data.
	Digest() uint64
}

// New returns a member's view of memory, which was all zeros before any member used it. The ring
// within it is a power of two long. Members that are crowded have to take turns on the CPUs.
func New(memory []byte, member, members int, crowded bool, host Host) *Board {
	b := &Board{layout: carve(memory, members), host: host, member: member, crowded: crowded}
	b.wait.board = b
	return b
}

// Room returns the longest part that allows a number of steps, each of so many parts, to be open
// at once.
func (b *Board) Room(steps, parts int) int {
	if steps > 1 {
		steps++ // a step that would straddle the end of the ring skips to its start
	}
	return max(len(b.ring)/max(steps, 2)/parts&^(line-1), Inline)
}

// A Step is one member's handle on a step.
type Step struct {
	number uint64
	stamp  uint64 // of phase zero
	size   int    // of a part
	at     int    // where the parts lie in the ring
	stride int    // from one part to the next; zero if there is only one
}

// A stamp holds the lap of the cells, some of the digest, and the phase.
const (
	phaseBits  = 10
	digestBits = 28

	// MaxPhase is the last phase that a step can have. The first is 1.
	MaxPhase = 1<<phaseBits - 1
)

// Begin starts the next step. It has one part of size bytes, or one for each member.
func (b *Board) Begin(size, parts int) (Step, error) {
	s := Step{number: b.begun, size: size}
	s.stamp = (s.number/depth<<digestBits | b.host.Digest()>>(64-digestBits)) << phaseBits

	start, capacity := b.head, uint64(len(b.ring))
	if size > Inline {
		stride := roundUp(size, line)
		length := uint64(stride * parts)
		if used := start & (capacity - 1); used+length > capacity {
			start += capacity - used
		}
		b.head, s.at = start+length, int(start&(capacity-1))
		if parts > 1 {
			s.stride = stride
		}
	}
	for b.freed < s.number && (s.number-b.freed >= depth || b.head-b.starts[b.freed%depth] > capacity) {
		if err := b.reclaim(); err != nil {
			return s, err
		}
	}
	b.starts[s.number%depth] = start
	b.begun++
	return s, nil
}

// reclaim waits until every member has finished one more step than was known.
func (b *Board) reclaim() error {
	least := b.begun
	for member := range b.finished {
		word := &b.finished[member].Uint64
		if err := b.await(word, b.freed+1, 1<<63); err != nil {
			return err
		}
		least = min(least, word.Load())
	}
	b.freed = least
	return nil
}

// Part returns a member's part of a step. In a step of one part, it is where that member reads
// or leaves that part: short ones move from cell to cell, and long ones stay in place.
func (b *Board) Part(s *Step, member int) []byte {
	if s.size <= Inline {
		return b.cell(s, member).data[:s.size]
	}
	return b.ring[s.at+member*s.stride:][:s.size]
}

// Post announces that this member has reached a phase of a step.
func (b *Board) Post(s *Step, phase int) { b.PostFor(s, b.member, phase) }

// PostFor posts in the cell of a member that has left it to this one to carry on.
func (b *Board) PostFor(s *Step, member, phase int) {
	b.publish(&b.cell(s, member).stamp, s.stamp+uint64(phase))
}

// Await returns once a member has posted a phase of a step, or a later one.
func (b *Board) Await(s *Step, member, phase int) error {
	return b.await(&b.cell(s, member).stamp, s.stamp+uint64(phase), uint64(MaxPhase-phase))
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

// Finish says that this member will not touch a step again, nor any before it.
func (b *Board) Finish(s *Step) { b.publish(&b.finished[b.member].Uint64, s.number+1) }

func (b *Board) cell(s *Step, member int) *cell {
	return &b.cells[member*depth+int(s.number%depth)]
}
