package core

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/gorun-mpi/gorun/transport"
)

// An agreement gives all surviving members one verdict, whoever dies and whenever.
//
// The leader is the lowest member that is not gone. Each member votes to it, and again to each new
// one. The leader decides once all the living have voted, and announces that; once all the living
// have confirmed it, it says that the agreement is over. A member that holds a verdict votes with
// that, and its leader adopts it, so a verdict that any survivor has heard stands.
//
// Because nobody finishes before all hold the verdict, a rank can forget a finished agreement and
// still answer for it. Signals drive it, so it goes on even if the call that began it is cancelled.
type agreement struct {
	rt      *Runtime
	context uint64
	members []transport.Peer // in ascending order; nil until this rank takes part

	leader  transport.Peer // whose word counts here
	voted   bool           // to that leader
	tally   *ballot        // the votes so far, or the verdict
	decided bool
	heard   map[transport.Peer]bool // the members that have voted here or, later, confirmed

	over atomic.Bool
}

// A ballot is one member's vote, or several merged.
type ballot struct {
	Flags        [2]uint32        // ANDed, for each group of an intercommunicator
	Gone         []transport.Peer // that anyone knows of
	Acknowledged []transport.Peer // by everyone
}

// A motion is a signal about an agreement.
type motion struct {
	Stage   stage
	Ballot  *ballot
	Decided bool // the ballot is the verdict
}

type stage uint8

const (
	voting stage = iota
	announcing
	confirming
	closing
)

// agreements are those of a runtime that are under way, by context.
type agreements struct {
	mutex sync.Mutex // guards each of them too; taken before the runtime's
	open  map[uint64]*agreement
}

func (rt *Runtime) agreementOn(context uint64) *agreement {
	all := &rt.collectives.agreements
	if all.open == nil {
		all.open = map[uint64]*agreement{}
	}
	if all.open[context] == nil {
		all.open[context] = &agreement{rt: rt, context: context, heard: map[transport.Peer]bool{}}
	}
	return all.open[context]
}

// vote has this rank take part in an agreement.
func (rt *Runtime) vote(context uint64, members []transport.Peer, own *ballot) *agreement {
	rt.collectives.agreements.mutex.Lock()
	defer rt.collectives.agreements.mutex.Unlock()
	a := rt.agreementOn(context)
	a.members, a.leader = members, members[0]
	a.count(own)
	a.advance()
	return a
}

// reconsiderAgreements follows the news that a process is gone.
func (rt *Runtime) reconsiderAgreements() {
	rt.collectives.agreements.mutex.Lock()
	defer rt.collectives.agreements.mutex.Unlock()
	for _, a := range rt.collectives.agreements.open {
		a.advance()
	}
}

func (rt *Runtime) hearMotion(context uint64, from transport.Peer, m *motion) {
	rt.collectives.agreements.mutex.Lock()
	defer rt.collectives.agreements.mutex.Unlock()
	reply := func(s stage) { rt.signal(from, signal{Context: context, Motion: &motion{Stage: s}}) }
	if m.Stage == announcing {
		defer reply(confirming)
	}
	a := rt.collectives.agreements.open[context]
	switch {
	case m.Stage == voting && !m.Decided:
		if a = rt.agreementOn(context); !a.decided {
			a.heard[from] = true
			a.count(m.Ballot)
		}
	case a == nil: // a verdict shows that this rank has voted, so here the agreement is over
		if m.Stage == voting {
			reply(closing)
		}
		return
	case m.Stage == voting:
		a.adopt(m.Ballot)
	case m.Stage == announcing && from >= a.leader:
		a.leader, a.voted = from, true
		a.adopt(m.Ballot)
	case m.Stage == confirming:
		a.heard[from] = true
	case m.Stage == closing:
		a.finish()
		return
	}
	a.advance()
}

func (a *agreement) count(vote *ballot) {
	if a.tally == nil {
		a.tally = vote
		return
	}
	a.tally.Flags[0] &= vote.Flags[0]
	a.tally.Flags[1] &= vote.Flags[1]
	a.tally.Gone = append(a.tally.Gone, vote.Gone...)
	slices.Sort(a.tally.Gone)
	a.tally.Gone = slices.Compact(a.tally.Gone)
	a.tally.Acknowledged = slices.DeleteFunc(a.tally.Acknowledged, func(peer transport.Peer) bool {
		return !slices.Contains(vote.Acknowledged, peer)
	})
}

// adopt takes a verdict, which a leader has then yet to announce.
func (a *agreement) adopt(verdict *ballot) {
	if !a.decided {
		a.tally, a.decided = verdict, true
	}
}

// advance does whatever has become possible.
func (a *agreement) advance() {
	if a.members == nil {
		return
	}
	gone := a.rt.goneAmong(a.members)
	for slices.Contains(gone, a.leader) {
		a.leader, a.voted = a.members[slices.Index(a.members, a.leader)+1], false
	}
	if a.leader == a.rt.id {
		a.lead(gone)
	} else if !a.voted {
		a.voted = true
		a.rt.signal(a.leader, signal{Context: a.context, Motion: &motion{Stage: voting, Ballot: a.tally, Decided: a.decided}})
	}
}

// lead is the leader's part, in which its announcement counts as its vote.
func (a *agreement) lead(gone []transport.Peer) {
	others := slices.DeleteFunc(slices.Clone(a.members), func(peer transport.Peer) bool {
		return peer == a.rt.id || slices.Contains(gone, peer)
	})
	allHeard := func() bool {
		return !slices.ContainsFunc(others, func(peer transport.Peer) bool { return !a.heard[peer] })
	}
	tell := func(m motion) {
		for _, peer := range others {
			a.rt.signal(peer, signal{Context: a.context, Motion: &m})
		}
	}
	if !a.decided && allHeard() {
		a.count(&ballot{Flags: a.tally.Flags, Gone: gone, Acknowledged: slices.Clone(a.tally.Acknowledged)})
		a.decided = true
	}
	if a.decided && !a.voted {
		a.voted = true
		clear(a.heard)
		tell(motion{Stage: announcing, Ballot: a.tally})
	}
	if a.decided && allHeard() {
		tell(motion{Stage: closing})
		a.finish()
	}
}

func (a *agreement) finish() {
	delete(a.rt.collectives.agreements.open, a.context)
	a.over.Store(true)
	a.rt.engine.Nudge(a.rt.id)
}

// Ready and Sleeping make an agreement a condition to await.
func (a *agreement) Ready() bool { return a.over.Load() }
func (a *agreement) Sleeping()   {}
