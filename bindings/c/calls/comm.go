package calls

import (
	"errors"
	"strings"
	"sync/atomic"

	"github.com/gorun-mpi/gorun/bindings/c/abi"
	"github.com/gorun-mpi/gorun/runtime/core"
	"github.com/gorun-mpi/gorun/runtime/core/attribute"
	"github.com/gorun-mpi/gorun/runtime/core/group"
	"github.com/gorun-mpi/gorun/runtime/core/info"
	"github.com/gorun-mpi/gorun/runtime/core/topology"
)

// Comm is a communicator.
type Comm struct {
	handle
	core       *core.Comm
	errhandler atomic.Pointer[Errhandler] // nil means MPI_ERRORS_ARE_FATAL
	holds      atomic.Int32               // by persistent requests, which outlive MPI_Comm_free
	sendBuffer attachedBuffer

	name       string
	hints      info.Info
	attributes attribute.Set
	topology   topology.Topology // nil if it has none
}

// The predefined communicators, which have no core before MPI_Init.
var world, self *Comm

func predefineComms() {
	Comms.open("Comm", "MPI_COMM_NULL")
	world = Comms.predefine(abi.CommWorld, &Comm{name: "MPI_COMM_WORLD"})
	self = Comms.predefine(abi.CommSelf, &Comm{name: "MPI_COMM_SELF"})
}

// openComms runs at the end of MPI_Init.
func openComms() error {
	world.core, self.core = rt.World(), rt.Self()
	describeJob()
	return openParent()
}

// closeComms runs at the start of MPI_Finalize, when all calls are still legal.
func closeComms() error {
	return errors.Join(self.attributes.Clear(self.owner()), world.attributes.Clear(world.owner()))
}

// hold puts off the closing of the core communicator by one call of drop.
func (c *Comm) hold() { c.holds.Add(1) }

// drop undoes a hold or the communicator's creation, and closes it if that was the last.
func (c *Comm) drop() error {
	if c.holds.Add(-1) >= 0 {
		return nil
	}
	return c.core.Close()
}

// offspring wraps the result of a call that makes a communicator from c.
func (c *Comm) offspring(made *core.Comm, err error) (*Comm, error) {
	if made == nil {
		return nil, err
	}
	child := &Comm{core: made}
	child.inheritErrhandler(c)
	return child, err
}

var (
	errInter = fail(abi.ErrComm, "the call does not take an intercommunicator")
	errIntra = fail(abi.ErrComm, "the call needs an intercommunicator")
)

func (c *Comm) isInter() bool { return c.core.Inter() != nil }

// CommRank returns this process's rank.
func CommRank(c *Comm) (int, error) { return c.core.Rank(), nil }

// CommSize returns the size of this process's group.
func CommSize(c *Comm) (int, error) { return c.core.Size(), nil }

// CommGroup returns this process's group.
func CommGroup(c *Comm) (*Group, error) { return newGroup(c.core.Group(), nil) }

// CommCompare says how alike two communicators are.
func CommCompare(a, b *Comm) (int, error) {
	if likeness := a.core.Compare(b.core); a == b || likeness != group.Identical {
		return comparisons[likeness], nil
	}
	return abi.Congruent, nil
}

// CommDup copies a communicator with its topology and the attributes that ask for it.
func CommDup(c *Comm, made CommArray) error {
	return made.produce(func() (*Comm, error) { return CommDupWithInfo(c, nil) })
}

// CommDupWithInfo is CommDup with hints.
func CommDupWithInfo(c *Comm, hints *Info) (*Comm, error) {
	dup, err := c.offspring(collectivesOf(c.core).Dup())
	if err != nil {
		return nil, err
	}
	dup.topology = c.topology
	if err := c.attributes.CopyTo(c.owner(), &dup.attributes); err != nil {
		Comms.retain(dup) // for the callbacks that delete what has been copied
		defer Comms.release(dup)
		return nil, errors.Join(err, CommFree(dup))
	}
	return dup, CommSetInfo(dup, hints)
}

// CommIdup is CommDup, which waits for nobody anyway.
func CommIdup(c *Comm) (*Comm, *Request, error) { return CommIdupWithInfo(c, nil) }

// CommIdupWithInfo is CommIdup with hints.
func CommIdupWithInfo(c *Comm, hints *Info) (*Comm, *Request, error) {
	dup, err := CommDupWithInfo(c, hints)
	if err != nil {
		return nil, nil, err
	}
	return dup, c.started(c.core.Completed(nil)), nil
}

// CommCreate makes a communicator of a group's members.
func CommCreate(c *Comm, g *Group) (*Comm, error) {
	if inter := c.core.Inter(); inter != nil {
		return c.offspring(inter.Create(host, g.members))
	}
	return c.offspring(c.core.Create(g.members, core.NoTag))
}

// CommCreateGroup is CommCreate, called by the members alone.
func CommCreateGroup(c *Comm, g *Group, tag int) (*Comm, error) {
	switch {
	case c.isInter():
		return nil, errInter
	case tag < 0:
		return nil, fail(abi.ErrTag, "the tag is negative")
	}
	return c.offspring(c.core.Create(g.members, tag))
}

// CommCreateFromGroup is CommCreateGroup without a parent.
func CommCreateFromGroup(g *Group, tag string, hints *Info, handler *Errhandler) (*Comm, error) {
	return fromGroups(g.members, nil, tag, hints, handler)
}

func fromGroups(local, remote group.Group, tag string, hints *Info, handler *Errhandler) (_ *Comm, err error) {
	if len(local) == 0 {
		return nil, nil
	}
	made := &Comm{}
	made.errhandler.Store(handler)
	if made.core, err = rt.Create(local, remote, tag); err != nil {
		return nil, made.on(err)
	}
	return made, CommSetInfo(made, hints)
}

// CommSplit makes a communicator for each colour.
func CommSplit(c *Comm, color, key int) (*Comm, error) {
	if color < 0 && color != abi.Undefined {
		return nil, fail(abi.ErrArg, "the colour is %d, and must be MPI_UNDEFINED or at least 0", color)
	}
	if inter := c.core.Inter(); inter != nil {
		return c.offspring(inter.Split(host, color, key))
	}
	return c.offspring(c.core.Split(host, color, key))
}

// CommSplitType splits by host, which is the one level of hardware that it knows.
func CommSplitType(c *Comm, kind, key int, hints *Info) (*Comm, error) {
	color := abi.Undefined
	switch resource, _ := hints.core().Get("mpi_hw_resource_type"); kind {
	case abi.CommTypeShared:
		color = c.core.Host()
	case abi.CommTypeHwGuided, abi.CommTypeResourceGuided:
		if resource == "mpi_shared_memory" {
			color = c.core.Host()
		}
	case abi.CommTypeHwUnguided, abi.Undefined:
	default:
		return nil, fail(abi.ErrArg, "there is no such split type")
	}
	return CommSplit(c, color, key)
}

// CommFree deletes a communicator's attributes and closes it. Requests under way finish.
func CommFree(c *Comm) error {
	if err := c.retire(); err != nil {
		return err
	}
	return c.drop()
}

// retire does what must precede the closing of a communicator.
func (c *Comm) retire() error {
	if c.predefined() {
		return fail(abi.ErrComm, "a predefined communicator cannot be freed")
	}
	if err := c.attributes.Clear(c.owner()); err != nil {
		return err
	}
	c.sendBuffer.abandon()
	parent.CompareAndSwap(c, nil)
	return nil
}

// CommSetInfo keeps the hints that are promises of the program's. It has no use for others.
func CommSetInfo(c *Comm, hints *Info) error {
	for key, value := range hints.core().All() {
		if strings.HasPrefix(key, "mpi_assert_") {
			c.hints.Set(key, value)
		}
	}
	return nil
}

// CommGetInfo returns the hints that were kept.
func CommGetInfo(c *Comm) (*Info, error) { return &Info{hints: c.hints.Clone()}, nil }

// CommSetName names a communicator.
func CommSetName(c *Comm, name string) error {
	c.name = strings.TrimRight(name, " ")
	return nil
}

// CommGetName returns a communicator's name.
func CommGetName(c *Comm, name Text) (int, error) { return name.putName(c.name) }

func (t Text) putName(name string) (length int, err error) {
	NotNull(&err, int(t), "name")
	return t.put(name, native("MPI_MAX_OBJECT_NAME")), err
}
