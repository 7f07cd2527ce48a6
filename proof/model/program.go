// Package model generates random valid programs, runs them, and checks what each receive got
// against a list-based model of MPI's matching rules. It is not part of the public API.
//
// A program is a few lanes, each a goroutine on every rank with a communicator of its own. A lane
// is a row of rounds. Every rank derives the whole program from the seed, so each knows what it is due.
package model

import (
	"math/rand/v2"
	"slices"

	"github.com/gorun-mpi/gorun/runtime/core"
	"github.com/gorun-mpi/gorun/runtime/engine"
)

const tags = 3

// message is one send of a round.
type message struct {
	serial        uint64 // decides its bytes
	from, to, tag int
	size          int
	mode          engine.Mode
	layout        layout
}

// receive is one receive of a round. Which message it gets may depend on timing.
type receive struct {
	from, tag int
	probes    bool
	layout    layout
}

// randomSize favours short messages, and the lengths around a power of two, where protocols change.
func randomSize(random *rand.Rand, longest int) int {
	size := 1 << random.IntN(8)
	if random.IntN(3) == 0 {
		size = 1 << random.IntN(22)
	}
	if random.IntN(2) == 0 {
		size = random.IntN(size)
	} else {
		size += random.IntN(3) - 1
	}
	return min(size, longest)
}

func randomMessages(random *rand.Rand, ranks, longest int) []message {
	messages := make([]message, random.IntN(8*ranks))
	for i := range messages {
		messages[i] = message{
			serial: random.Uint64(),
			from:   random.IntN(ranks), to: random.IntN(ranks), tag: random.IntN(tags),
			size:   randomSize(random, longest),
			layout: layout(random.IntN(int(layouts))),
		}
		if random.IntN(5) == 0 {
			messages[i].mode = engine.Synchronous
		}
	}
	return messages
}

// randomReceives returns receives for the messages that are due, in an order that can never leave
// one without a message: exact ones, then those with any tag, then any source, then both.
func randomReceives(random *rand.Rand, due []message) []receive {
	var receives []receive
	left := slices.Clone(due)
	for stage := range 4 {
		for range random.IntN(len(left) + 1) {
			m := left[random.IntN(len(left))]
			r := receive{from: m.from, tag: m.tag}
			if stage&1 != 0 {
				r.tag = core.AnyTag
			}
			if stage&2 != 0 {
				r.from = core.AnySource
			}
			_, left = take(left, m.from, r.tag)
			receives = append(receives, r)
		}
	}
	for range left {
		receives = append(receives, receive{from: core.AnySource, tag: core.AnyTag})
	}
	for i := range receives {
		receives[i].probes, receives[i].layout = random.IntN(6) == 0, layout(random.IntN(int(layouts)))
	}
	return receives
}

// take is the model: a receive gets the oldest fitting message of the source that it matched.
func take(due []message, from, tag int) (*message, []message) {
	i := slices.IndexFunc(due, func(m message) bool { return m.from == from && (tag == core.AnyTag || m.tag == tag) })
	if i < 0 {
		return nil, due
	}
	m := due[i]
	return &m, slices.Delete(due, i, i+1)
}
