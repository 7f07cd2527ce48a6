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

// glances is how often a member with a CPU to itself looks before it turns to the runtime, which
// attends to other messages between looks. It covers a few trips of a cache line.
const glances = 2000

func (b *Board) await(word *atomic.Uint64, least, slack uint64) error {
	if word.Load()-least <= slack {
		return nil
	}
	return b.linger(word, least, slack)
}

func (b *Board) linger(word *atomic.Uint64, least, slack uint64) error {
	if !b.crowded {
		for range glances {
			if word.Load()-least <= slack {
				return nil
			}
		}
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
