package core

import (
	"errors"
	"fmt"
	"hash/fnv"
	"slices"
	"sync"

	"github.com/gorun-mpi/gorun/runtime/core/group"
)

// ErrGroup is a group that does not suit a call.
var ErrGroup = errors.New("invalid group")

// A lineage is a series of communicators made from one parent. Its members count it separately,
// and agree on each one's context because they make them in the same order. The lineages below
// keep clear of the small numbers from which Split and Dup derive contexts.
const (
	wholeLineage uint64 = 1<<63 + iota // all ranks take part
	groupLineage                       // mixed with the tag and the members
	localLineage                       // the two parts of an intercommunicator
	bothLineage
	portLineage
	bridgeLineage // one context, for messages that no user's receive may match
)

// offspring counts each lineage of a communicator.
type offspring struct {
	mutex sync.Mutex
	made  map[uint64]uint64
}

func (o *offspring) next(lineage uint64) uint64 {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	if o.made == nil {
		o.made = map[uint64]uint64{}
	}
	o.made[lineage]++
	return o.made[lineage]
}

// nextContext returns the context of the next communicator in a lineage.
func (c *Comm) nextContext(lineage uint64) uint64 {
	return deriveContext(deriveContext(c.context, lineage), c.offspring.next(lineage))
}

// Group lists the processes of this rank's group.
func (c *Comm) Group() group.Group { return c.peers }

// RemoteGroup lists the other group of an intercommunicator, and is otherwise nil.
func (c *Comm) RemoteGroup() group.Group { return c.remote }

// Compare says how alike two communicators' groups are.
func (c *Comm) Compare(other *Comm) group.Likeness {
	return max(c.Group().Compare(other.Group()), c.RemoteGroup().Compare(other.RemoteGroup()))
}

// Host is the number of this process's host: the colour that splits a communicator by hosts.
func (c *Comm) Host() int { return c.rt.info.Hosts[c.rt.info.Rank] }

// Create returns a communicator of some of c's ranks, or nil if this is not one of them. Only they
// need call it, and it sends nothing. Calls that may overlap in time must differ in tag.
func (c *Comm) Create(members group.Group, tag int) (*Comm, error) {
	if err := c.checkMembers(members); err != nil {
		return nil, err
	}
	rank := members.Rank(c.rt.id)
	if rank == group.Absent {
		return nil, nil
	}
	return c.rt.newComm(c.nextContext(lineageOf(members, uint64(tag))), rank, slices.Clip(members), nil), nil
}

func lineageOf(members group.Group, tag uint64) uint64 {
	lineage := deriveContext(groupLineage, tag)
	for _, process := range members {
		lineage = deriveContext(lineage, uint64(process))
	}
	return lineage
}

// Create is [Comm.Create] without a parent, for a group that holds this process. If there is a
// remote group, the result is an intercommunicator.
func (rt *Runtime) Create(local, remote group.Group, tag string) (*Comm, error) {
	rank := local.Rank(rt.id)
	if rank == group.Absent || len(local.Intersection(remote)) > 0 {
		return nil, rt.self.Fail("Create", NoRank, NoTag, fmt.Errorf("%w: it lacks this process, or shares one with the other group", ErrGroup))
	}
	digest := fnv.New64a()
	digest.Write([]byte(tag))
	lineage := lineageOf(local, digest.Sum64()) + lineageOf(remote, digest.Sum64()) // the same from either side
	context := deriveContext(lineage, rt.self.offspring.next(lineage))
	if remote != nil {
		return rt.newInter(context, local, remote), nil
	}
	return rt.newComm(context, rank, local, nil), nil
}

func (c *Comm) checkMembers(members group.Group) error {
	if c.Group().Contains(members) {
		return nil
	}
	return c.Fail("Create", NoRank, NoTag, fmt.Errorf("%w: it has processes that the communicator lacks", ErrGroup))
}
