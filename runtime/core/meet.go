package core

import (
	"context"
	"errors"
	"fmt"

	"github.com/vmihailenco/msgpack/v5"

	"github.com/gorun-mpi/gorun/runtime/bootstrap"
	"github.com/gorun-mpi/gorun/runtime/core/group"
	"github.com/gorun-mpi/gorun/runtime/engine"
	"github.com/gorun-mpi/gorun/transport"
)

// Two groups become an intercommunicator by swapping introductions through their leaders. Bridge,
// Spawn, Accept and Connect differ only in how the leaders find each other.

// The causes of failing to meet.
var (
	ErrSpawn = errors.New("cannot spawn")
	ErrPort  = errors.New("invalid port")
)

// introduction is what a group says of itself.
type introduction struct {
	Nonce   uint64 // never used before, and known to the whole group
	Members group.Group
	Leader  transport.Peer
	Problem string // why a leader has no introduction to pass on
}

func (rt *Runtime) introduced(ours, theirs introduction) *Comm {
	context := deriveContext(min(ours.Nonce, theirs.Nonce), max(ours.Nonce, theirs.Nonce))
	return rt.newInter(context, ours.Members, theirs.Members)
}

// meet runs swap on the leader, and gives every rank the outcome. A failed swap has the given cause.
func (c *Comm) meet(ctx context.Context, op string, leader int, cause error, swap func(ours []byte) (introduction, error)) (*Comm, error) {
	if err := c.checkRank(leader); err != nil {
		return nil, c.Fail(op, leader, NoTag, err)
	}
	ours := introduction{Nonce: c.nextContext(wholeLineage), Members: c.peers, Leader: c.peers[leader]}
	var news []byte
	if c.rank == leader {
		theirs, err := swap(ours.encode())
		if err != nil {
			theirs.Problem = err.Error()
		}
		news = theirs.encode()
	}
	length := []int{len(news)}
	if err := c.Bcast(ctx, plain(length), leader); err != nil {
		return nil, err
	}
	news = append(news, make([]byte, length[0]-len(news))...)
	if err := c.Bcast(ctx, plain(news), leader); err != nil {
		return nil, err
	}
	theirs, err := decodeIntroduction(news)
	switch {
	case err != nil:
	case theirs.Problem != "":
		err = fmt.Errorf("%w: %s", cause, theirs.Problem)
	case len(theirs.Members.Intersection(ours.Members)) > 0:
		err = fmt.Errorf("%w: a process is on both sides", ErrGroup)
	default:
		return c.rt.introduced(ours, theirs), nil
	}
	return nil, c.Fail(op, leader, NoTag, err)
}

func (i introduction) encode() []byte {
	encoded, _ := msgpack.Marshal(i) // numbers and strings cannot fail
	return encoded
}

func decodeIntroduction(encoded []byte) (i introduction, err error) {
	err = msgpack.Unmarshal(encoded, &i)
	return i, err
}

// hear receives an introduction.
func (rt *Runtime) hear(ctx context.Context, from transport.Peer, envelope engine.Envelope) (introduction, error) {
	message, err := rt.engine.Probe(ctx, from, envelope)
	if err != nil {
		return introduction{}, err
	}
	encoded := make([]byte, message.Size)
	if _, err := message.Irecv(plain(encoded)).Wait(ctx); err != nil {
		return introduction{}, err
	}
	return decodeIntroduction(encoded)
}

// swap sends one introduction to a process, and hears its answer.
func (rt *Runtime) swap(ctx context.Context, with transport.Peer, sent, wanted engine.Envelope, ours []byte) (introduction, error) {
	rt.engine.Isend(with, sent, plain(ours), engine.Standard).Detach() // an answer, or its failure, says how this went
	return rt.hear(ctx, with, wanted)
}

// Bridge joins c to another group, whose leader is rank other of a communicator that both leaders
// are in. Only the leader's via, other and tag matter.
func (c *Comm) Bridge(ctx context.Context, leader int, via *Comm, other, tag int) (*Comm, error) {
	return c.meet(ctx, "Bridge", leader, ErrRank, func(ours []byte) (introduction, error) {
		if via == nil || !via.canSend(other, tag) {
			return introduction{}, fmt.Errorf("the leader cannot reach rank %d with tag %d", other, tag)
		}
		sent, wanted := via.envelope(via.rank, tag), via.envelope(other, tag)
		sent.Context = deriveContext(via.context, bridgeLineage)
		wanted.Context = sent.Context
		return c.rt.swap(ctx, via.partners[other], sent, wanted, ours)
	})
}

// Spawn starts a new world and joins c to it. It calls describe on the root alone.
func (c *Comm) Spawn(ctx context.Context, root int, describe func() ([]bootstrap.SpawnProgram, error)) (*Comm, error) {
	return c.meet(ctx, "Spawn", root, ErrSpawn, func(ours []byte) (introduction, error) {
		programs, err := describe()
		if err != nil {
			return introduction{}, err
		}
		first, size, err := c.rt.job.Spawn(ctx, bootstrap.SpawnRequest{Programs: programs, Greeting: ours})
		children := make(group.Group, size)
		for rank := range children {
			children[rank] = transport.Peer(first + rank)
		}
		return introduction{Members: children}, err
	})
}

// Parent returns the intercommunicator to whoever spawned this world, or nil. Call it only once.
func (rt *Runtime) Parent() (*Comm, error) {
	if rt.info.Greeting == nil {
		return nil, nil
	}
	parents, err := decodeIntroduction(rt.info.Greeting)
	if err != nil {
		return nil, err
	}
	return rt.introduced(introduction{Members: rt.world.peers}, parents), nil
}

// Part returns once every rank of both groups has come this far, and their detached requests have
// finished. It precedes the Close of a communicator between groups that then go their own ways.
func (c *Comm) Part(ctx context.Context) error {
	if err := c.rt.engine.Settle(ctx, c.context); err != nil {
		return c.Fail("Part", NoRank, NoTag, err)
	}
	if c.inter != nil {
		return c.inter.Barrier(ctx)
	}
	return c.Barrier(ctx)
}

// checkRank returns an error unless a point-to-point call could name that rank, and it is somebody.
func (c *Comm) checkRank(rank int) error {
	if rank == NoRank {
		return ErrRank
	}
	return c.checkSend(rank, 0)
}
