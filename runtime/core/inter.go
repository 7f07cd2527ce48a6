package core

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"unsafe"

	"github.com/gorun-mpi/gorun/runtime/core/group"
	"github.com/gorun-mpi/gorun/runtime/engine"
)

// Inter is the collective side of an intercommunicator, which joins two groups. Its methods are
// those of Comm, with the meaning that MPI gives them between groups. It runs them on two
// communicators of its own, which the user's messages cannot reach.
type Inter struct {
	comm     *Comm
	local    *Comm // this group
	both     *Comm // the group with the lower first process, then the other
	ours     int   // where each group starts in both
	theirs   int
	isLeader bool // this is rank 0, which speaks for its group
}

func (rt *Runtime) newInter(context uint64, local, remote group.Group) *Comm {
	rank := local.Rank(rt.id)
	in := &Inter{comm: rt.newComm(context, rank, local, remote), theirs: len(local), isLeader: rank == 0}
	everyone := slices.Concat(local, remote)
	if remote[0] < local[0] {
		everyone, in.ours, in.theirs = slices.Concat(remote, local), len(remote), 0
	}
	in.local = rt.newComm(deriveContext(context, localLineage), rank, local, nil)
	in.both = rt.newComm(deriveContext(context, bothLineage), in.ours+rank, everyone, nil)
	in.comm.inter = in
	return in.comm
}

// Inter returns the collective side of an intercommunicator, and nil for any other.
func (c *Comm) Inter() *Inter { return c.inter }

// Dup returns an intercommunicator between the same groups. It sends nothing.
func (in *Inter) Dup() (*Comm, error) {
	c := in.comm
	return c.rt.newInter(c.nextContext(wholeLineage), c.peers, c.remote), nil
}

// Start runs f in the background, on a private duplicate.
func (in *Inter) Start(f func(ctx context.Context, c *Comm) error) Request {
	twin, _ := in.Dup()
	twin.inter.local.collective.transient, twin.inter.both.collective.transient = true, true
	return in.comm.Go(func(ctx context.Context) error { return errors.Join(f(ctx, twin), twin.Close()) })
}

// Split joins the ranks of each colour in one group to those in the other. It returns nil if the
// colour is negative, or if the other group has no rank of that colour.
func (in *Inter) Split(ctx context.Context, color, key int) (*Comm, error) {
	type choice struct{ color, key, rank int }
	choices := make([]choice, in.both.Size())
	if err := in.both.Allgather(ctx, plain(choices), plain([]choice{{color, key, in.both.rank}})); err != nil {
		return nil, err
	}
	chosen := func(side []choice) (members group.Group) {
		slices.SortStableFunc(side, func(a, b choice) int { return cmp.Compare(a.key, b.key) })
		for _, c := range side {
			if c.color == color {
				members = append(members, in.both.peers[c.rank])
			}
		}
		return members
	}
	c := in.comm
	family := c.nextContext(wholeLineage)
	local, remote := chosen(choices[in.ours:][:len(c.peers)]), chosen(choices[in.theirs:][:len(c.remote)])
	if color < 0 || len(remote) == 0 {
		return nil, nil
	}
	return c.rt.newInter(deriveContext(family, uint64(color)), local, remote), nil
}

// Create joins some members of this group to those that the other group names.
func (in *Inter) Create(ctx context.Context, members group.Group) (*Comm, error) {
	if err := in.comm.checkMembers(members); err != nil {
		return nil, err
	}
	rank := members.Rank(in.comm.rt.id)
	return in.Split(ctx, min(rank, 0), rank)
}

// Merge returns a communicator of both groups. One that asks to be high comes after one that does not.
func (in *Inter) Merge(ctx context.Context, high bool) (*Comm, error) {
	key := 0
	if high {
		key = 1
	}
	return in.both.Split(ctx, 0, key)
}

// plain is the memory of values that hold no pointers.
func plain[T any](values []T) engine.Buffer {
	size := len(values) * int(unsafe.Sizeof(values[0]))
	return engine.Buffer{Bytes: unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), size)}
}
