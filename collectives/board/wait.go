package board

import "sync/atomic"

// Condition is what a member waits for.
type Condition interface {
	// Ready reports whether the wait is over.
	Ready() bool

	// Sleeping is called before each sleep, and Ready once more after it.
	Sleeping()
}

// A wait is for a word to lie between least and least+slack.
//
// No wake-up is lost: a sleeper stores its asleep word and the count of sleepers, and then loads
// the word that it waits for. A publisher stores that word, and then loads the count.
type wait struct {
	board        *Board
	word         *atomic.Uint64
	least, slack uint64
	slept        bool
}

func (w *wait) Ready() bool { return w.word.Load()-w.least <= w.slack }

func (w *wait) Sleeping() {
	b := w.board
	if !w.slept {
		w.slept = true
		b.asleep[b.member].Store(b.offsetOf(w.word))
		b.sleepers.Add(1)
	}
}

// await waits by itself for some microseconds, and then turns to the runtime, which attends to
// other messages meanwhile and knows how to sleep. Members give the same name only to waits that
// end together.
func (b *Board) await(word *atomic.Uint64, least, slack, name uint64) error {
	if b.glances > 1 && b.host.Contended() { // by strangers, of whom takeTurns knows nothing
		if watch(word, least, slack, 1) {
			return nil
		}
	} else if b.paired && grab(word, least, slack) || watch(word, least, slack, b.glances) || b.takeTurns(word, least, slack, name) {
		return nil
	}
	w := &b.wait
	w.word, w.least, w.slack, w.slept = word, least, slack, false
	err := b.host.Await(w)
	if w.slept {
		b.asleep[b.member].Store(0)
		b.sleepers.Add(^uint64(0))
	}
	return err
}

const (
	glances = 10000 // loads, which take a cycle or so
	grabs   = 1000  // additions, which take twenty
	hold    = 40000 // loads while the members on another CPU take their turns
	turns   = 8
)

func watch(word *atomic.Uint64, least, slack uint64, times int) bool {
	for range times {
		if word.Load()-least <= slack {
			return true
		}
	}
	return false
}

// grab is watch for a word that nobody else awaits. Adding zero takes the cache line and leaves no
// copy behind, so the next store to it need not wait for a copy to be destroyed.
func grab(word *atomic.Uint64, least, slack uint64) bool {
	for range grabs {
		if word.Add(0)-least <= slack {
			return true
		}
	}
	return false
}

// takeTurns yields the CPU a few times, and reports whether that was enough. Once all members on
// this CPU are in the same wait it watches instead, since a switch to any of them would be wasted.
// Even with CPUs to spare, the kernel may have put two members on one.
func (b *Board) takeTurns(word *atomic.Uint64, least, slack, name uint64) bool {
	b.waits[b.member].Store(name)
	if b.lingered++; b.lingered%16 == 1 { // asking takes a system call, and moves are rare
		if b.cpu = int32(b.host.CPU()); b.cpus[b.member].Load() != b.cpu {
			b.cpus[b.member].Store(b.cpu)
		}
	}
	for range turns {
		if !b.wanted(name) {
			return watch(word, least, slack, hold)
		}
		if b.host.Yield(); word.Load()-least <= slack {
			return true
		}
	}
	return false
}

// wanted reports whether another member may have a use for this CPU.
func (b *Board) wanted(name uint64) bool {
	for member := range b.cpus {
		if b.cpus[member].Load() == b.cpu && b.waits[member].Load() != name {
			return true
		}
	}
	return b.cpu < 0
}

func (b *Board) publish(word *atomic.Uint64, value uint64) {
	word.Store(value)
	if b.sleepers.Load() != 0 {
		b.wake(word)
	}
}

// wake nudges the members that sleep on a word.
func (b *Board) wake(word *atomic.Uint64) {
	offset := b.offsetOf(word)
	for member := range b.asleep {
		if b.asleep[member].Load() == offset {
			b.host.Nudge(member)
		}
	}
}
