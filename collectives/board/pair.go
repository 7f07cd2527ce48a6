package board

import "sync/atomic"

// Word is the most that a member of a pair can say in a trade.
const Word = 8

// Both is the speaker of a trade in which both members speak.
const Both = -1

// A pair trades through one cache line, of four slots. The trip that brings a member the other's
// word also brings the right to write its next, so a trade can cost half of what a step does.
// Each member writes its own two slots in turn: first the word, and then the stamp.
type slot struct {
	word  [Word]byte
	stamp atomic.Uint64
}

// pair is a member's account of the trades. Both work out the same counts.
type pair struct {
	said, heard [Word]byte
	trades      uint64
	spoken      [2]uint // words that each has put in the line
	unread      [2]uint // of those, how many it cannot know to have been read
}

// Outgoing is where a speaker puts its word before a Trade.
func (b *Board) Outgoing() []byte { return b.pair.said[:] }

// Trade passes a word from the speaker to the other member of a pair, or from Both to each other.
// It returns the word heard, which lasts until the next trade.
func (b *Board) Trade(speaker int) ([]byte, error) {
	p, own, other := &b.pair, b.member&1, ^b.member&1
	speaks, listens := speaker != other, speaker != own
	full := speaks && p.unread[own] == 2 || listens && p.unread[other] == 2
	// Whoever speaks has read all earlier words, and its listener comes to know that.
	if speaks {
		p.unread[other] = 0
	}
	if listens {
		p.unread[own] = 0
	}
	if full {
		return p.heard[:], b.tradeByStep(speaks, listens)
	}
	p.trades++
	stamp := b.host.Digest() + p.trades
	if speaks {
		slot := &b.slots[2*own+int(p.spoken[own]%2)]
		p.spoken[own]++
		p.unread[own]++
		slot.word = p.said
		b.publish(&slot.stamp, stamp)
	}
	if listens {
		slot := &b.slots[2*other+int(p.spoken[other]%2)]
		p.spoken[other]++
		p.unread[other]++
		if !speaks || slot.stamp.Load() != stamp {
			if err := b.await(&slot.stamp, stamp, 0, stamp); err != nil {
				return nil, err
			}
		}
		p.heard = slot.word
	}
	return p.heard[:], nil
}

// tradeByStep lets a member that does all the talking run further ahead than the line allows.
func (b *Board) tradeByStep(speaks, listens bool) error {
	step, err := b.Begin(Word, 2)
	if err != nil {
		return err
	}
	if speaks {
		copy(b.Part(step, b.member), b.pair.said[:])
		b.Post(step, 1)
	}
	if listens {
		if err := b.AwaitAll(step, 1); err != nil {
			return err
		}
		copy(b.pair.heard[:], b.Part(step, 1-b.member))
	}
	b.Finish()
	return nil
}
