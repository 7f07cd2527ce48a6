package core

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync/atomic"

	"github.com/gorun-mpi/gorun/collectives/ledger"
	"github.com/gorun-mpi/gorun/runtime/engine"
	"github.com/gorun-mpi/gorun/transport"
)

// ErrRevoked is the cause of every failure on a communicator that some rank has revoked.
var ErrRevoked = errors.New("the communicator was revoked")

// recovery is what a communicator needs to go on after deaths.
type recovery struct {
	agreements atomic.Uint64
	bereaved   atomic.Bool // a member has died

	// The runtime's mutex guards these.
	lost         []transport.Peer // in the order of the news
	acknowledged int              // how many of those
}

// Failed returns the ranks known to have died, in the order of the news.
// Of an intercommunicator, it gives those of the remote group.
func (c *Comm) Failed() (ranks []int) {
	c.rt.mutex.Lock()
	defer c.rt.mutex.Unlock()
	for _, peer := range c.recovery.lost {
		if rank := slices.Index(c.partners, peer); rank >= 0 {
			ranks = append(ranks, rank)
		}
	}
	return ranks
}

// Acknowledge accepts the deaths of up to the first n ranks of Failed, so that Agree no longer
// reports them, and returns how many are accepted by now.
func (c *Comm) Acknowledge(n int) (accepted int) {
	c.rt.mutex.Lock()
	defer c.rt.mutex.Unlock()
	r := &c.recovery
	for i, peer := range r.lost {
		partner := slices.Contains(c.partners, peer)
		if i == r.acknowledged && (accepted < n || !partner) {
			r.acknowledged++
		}
		if i < r.acknowledged && partner {
			accepted++
		}
	}
	if r.acknowledged == len(r.lost) {
		c.rt.engine.Acknowledge(c.context)
	}
	return accepted
}

// Revoke makes every call on the communicator fail on every rank, now and later, except Agree and
// Shrink. One rank's call is enough, and it waits for nobody.
func (c *Comm) Revoke() error {
	if c.closed.Load() {
		return c.Fail("Revoke", NoRank, NoTag, errCommClosed)
	}
	b := &breakage{Causes: byRevocation, Text: fmt.Sprintf("%v by rank %d", ErrRevoked, c.rank)}
	contexts := []uint64{c.context}
	if c.inter != nil { // its collectives run on these, and both groups' local ones have one context
		contexts = append(contexts, c.inter.local.context, c.inter.both.context)
	}
	for _, context := range contexts {
		if c.rt.accountOf(context).revoke(b) {
			c.spread(context, b, func(distance int) int { return distance + 1 })
		}
	}
	return nil
}

// Revoked reports whether the news of a Revoke has reached this rank.
func (c *Comm) Revoked() bool { return errors.Is(c.rt.engine.Refusal(c.context), ErrRevoked) }

// hearRevocation passes the news on, in case the rank that began to tell everyone has died.
func (rt *Runtime) hearRevocation(context uint64, b *breakage) {
	if c := rt.commOf(context); rt.accountOf(context).revoke(b) && c != nil {
		c.spread(context, b, func(distance int) int { return 2 * distance })
	}
}

// spread tells the living members at distances 1, next(1), ... ahead.
func (c *Comm) spread(context uint64, b *breakage, next func(distance int) int) {
	living := slices.DeleteFunc(c.members(), func(peer transport.Peer) bool { return c.rt.failureOf(peer) != nil })
	own := slices.Index(living, c.rt.id)
	for distance := 1; distance < len(living); distance = next(distance) {
		c.rt.signal(living[(own+distance)%len(living)], signal{Context: context, Breakage: b})
	}
}

// members returns the processes of both groups, in an order that all of them share.
func (c *Comm) members() []transport.Peer {
	members := slices.Concat(c.peers, c.remote)
	slices.Sort(members)
	return members
}

// Agree returns the AND of the surviving ranks' flags; of an intercommunicator, the remote group's.
// It works after deaths and after Revoke. If a rank is gone that not all had acknowledged, the flag
// is still good, and every survivor gets an error too.
func (c *Comm) Agree(ctx context.Context, flag uint32) (uint32, error) {
	return c.BeginAgree(flag)(ctx)
}

// BeginAgree casts this rank's vote, and returns the rest of Agree.
func (c *Comm) BeginAgree(flag uint32) func(context.Context) (uint32, error) {
	own, other := 0, 0
	if c.remote != nil {
		if other = 1; slices.Min(c.remote) < slices.Min(c.peers) {
			own, other = 1, 0
		}
	}
	flags := [2]uint32{math.MaxUint32, math.MaxUint32}
	flags[own] = flag
	await := c.beginAgreement(ledger.Agree, flags)
	return func(ctx context.Context) (uint32, error) {
		a, err := await(ctx)
		if err != nil {
			return 0, err
		}
		for _, peer := range a.tally.Gone {
			if !slices.Contains(a.tally.Acknowledged, peer) {
				err = &engine.FailedError{Peer: peer, Cause: errors.New("it took no part")}
				return a.tally.Flags[other], c.Fail("Agree", NoRank, NoTag, cmp.Or(c.rt.failureOf(peer), err))
			}
		}
		return a.tally.Flags[other], nil
	}
}

// Shrink returns a communicator of the surviving ranks, in their old order. It works after deaths
// and after Revoke. All get the same ranks, among which may be one that has only just died.
func (c *Comm) Shrink(ctx context.Context) (*Comm, error) { return c.BeginShrink()(ctx) }

// BeginShrink casts this rank's vote, and returns the rest of Shrink.
func (c *Comm) BeginShrink() func(context.Context) (*Comm, error) {
	await := c.beginAgreement(ledger.Shrink, [2]uint32{})
	return func(ctx context.Context) (*Comm, error) {
		a, err := await(ctx)
		if err != nil {
			return nil, err
		}
		gone := func(peer transport.Peer) bool { return slices.Contains(a.tally.Gone, peer) }
		if gone(c.rt.id) {
			return nil, c.Fail("Shrink", NoRank, NoTag, &engine.FailedError{Peer: c.rt.id, Cause: errors.New("another rank cannot reach it")})
		}
		peers, remote := slices.DeleteFunc(slices.Clone(c.peers), gone), slices.DeleteFunc(slices.Clone(c.remote), gone)
		switch derived := deriveContext(a.context, 0); {
		case c.inter == nil:
			return c.rt.newComm(derived, slices.Index(peers, c.rt.id), peers, nil), nil
		case len(remote) > 0:
			return c.rt.newInter(derived, peers, remote), nil
		}
		return nil, c.Fail("Shrink", NoRank, NoTag, &engine.FailedError{Peer: c.remote[0], Cause: errors.New("none of its group is left")})
	}
}

// beginAgreement votes, and returns the wait for the verdict. Each agreement has a context of its
// own, which no death breaks, and whose number counts down to stay clear of the collectives'.
func (c *Comm) beginAgreement(kind ledger.Kind, flags [2]uint32) func(context.Context) (*agreement, error) {
	call := ledger.Call{Kind: kind}
	if c.closed.Load() {
		return func(context.Context) (*agreement, error) { return nil, c.failCall(call, errCommClosed) }
	}
	c.rt.mutex.Lock()
	own := &ballot{Flags: flags, Gone: slices.Clone(c.recovery.lost), Acknowledged: slices.Clone(c.recovery.lost[:c.recovery.acknowledged])}
	c.rt.mutex.Unlock()
	number := c.recovery.agreements.Add(1)
	a := c.rt.vote(deriveContext(c.context, -number), c.members(), own)
	about := engine.Envelope{Context: a.context | 1, Note: engine.Note(call.Stamp(number))}
	return func(ctx context.Context) (*agreement, error) {
		return a, c.failCall(call, c.rt.engine.Await(ctx, a, engine.AnyPeer, about))
	}
}

// goneAmong returns the processes that have died or left the job.
func (rt *Runtime) goneAmong(peers []transport.Peer) []transport.Peer {
	rt.mutex.Lock()
	defer rt.mutex.Unlock()
	return slices.DeleteFunc(slices.Clone(peers), func(peer transport.Peer) bool {
		return peer == rt.id || rt.failed[peer] == nil && !rt.collectives.left[peer]
	})
}

// noteDeparture follows the news that a process has left the job.
func (rt *Runtime) noteDeparture(peer transport.Peer) {
	rt.mutex.Lock()
	if rt.collectives.left == nil {
		rt.collectives.left = map[transport.Peer]bool{}
	}
	rt.collectives.left[peer] = true
	rt.mutex.Unlock()
	rt.reconsiderAgreements()
}
