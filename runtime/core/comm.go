package core

import (
	"errors"
	"fmt"
	"math"
	"sync/atomic"

	"github.com/gorun-mpi/gorun/runtime/engine"
	"github.com/gorun-mpi/gorun/transport"
)

// Special ranks and tags, with the values of the standard ABI.
const (
	AnySource = engine.AnySource
	AnyTag    = engine.AnyTag
	NoRank    = -3 // a send to it or a receive from it does nothing
	NoTag     = math.MinInt32
	MaxTag    = math.MaxInt32
)

// Comm is a group of ranks with a space of messages of its own.
type Comm struct {
	rt      *Runtime
	context uint64 // of its point-to-point messages; its collectives use context|1
	rank    int
	peers   []transport.Peer // by rank
	remote  []transport.Peer // the other group of an intercommunicator; otherwise nil

	partners []transport.Peer // whom the ranks in point-to-point calls stand for: one of the above
	closed   atomic.Bool

	collective collectiveState
	recovery   recovery
	inter      *Inter // nil unless remote is set
	offspring  offspring
}

// deriveContext returns a new context from an old one and a number that its ranks agree on, so that
// making a communicator needs no round of messages. Two of a process's contexts collide with a
// chance of one in 2^63. The mixing is SplitMix64's.
func deriveContext(parent, salt uint64) uint64 {
	mix := func(x uint64) uint64 {
		x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
		x = (x ^ x>>27) * 0x94d049bb133111eb
		return x ^ x>>31
	}
	return mix(mix(parent+0x9e3779b97f4a7c15)+salt) &^ 1
}

// newComm makes a communicator, which keeps the slices.
func (rt *Runtime) newComm(context uint64, rank int, peers, remote []transport.Peer) *Comm {
	c := &Comm{rt: rt, context: context, rank: rank, peers: peers, remote: remote, partners: peers}
	if remote != nil {
		c.partners = remote
	}
	rt.mutex.Lock()
	defer rt.mutex.Unlock()
	rt.comms[context] = c
	for peer, err := range rt.failed {
		c.learnOfLoss(peer, err)
	}
	return c
}

// commOf returns the open communicator that uses a context, or nil.
func (rt *Runtime) commOf(context uint64) *Comm {
	rt.mutex.Lock()
	defer rt.mutex.Unlock()
	return rt.comms[context&^1]
}

// Runtime is the runtime that the communicator belongs to.
func (c *Comm) Runtime() *Runtime { return c.rt }

// Rank is this process's number in the communicator.
func (c *Comm) Rank() int { return c.rank }

// Size is the number of ranks in this process's group.
func (c *Comm) Size() int { return len(c.peers) }

// RemoteSize is the number of ranks in the other group of an intercommunicator, and otherwise 0.
func (c *Comm) RemoteSize() int { return len(c.remote) }

// LocalRank is this process's number among the communicator's ranks on its host.
func (c *Comm) LocalRank() int {
	info, local := c.rt.info, 0
	for _, peer := range c.peers[:c.rank] {
		if host, err := c.rt.hostOf(peer); err == nil && host == info.Hosts[info.Rank] {
			local++
		}
	}
	return local
}

var errCommClosed = fmt.Errorf("the communicator is %w", ErrClosed)

// Close releases the communicator. It does not wait for other ranks, and requests under way finish.
func (c *Comm) Close() error {
	if c.closed.Swap(true) {
		return c.Fail("Close", NoRank, NoTag, errCommClosed)
	}
	err := c.closeCollective()
	if c.inter != nil {
		err = errors.Join(err, c.inter.local.Close(), c.inter.both.Close())
	}
	c.rt.mutex.Lock()
	delete(c.rt.comms, c.context)
	c.rt.mutex.Unlock()
	c.rt.engine.Forget(c.context)
	c.rt.engine.Forget(c.context | 1)
	return err
}
