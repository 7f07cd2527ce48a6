package calls

import (
	"sync/atomic"

	"github.com/gorun-mpi/gorun/bindings/c/abi"
	"github.com/gorun-mpi/gorun/runtime/core"
)

// Comm is a communicator.
type Comm struct {
	handle
	core       *core.Comm
	errhandler atomic.Pointer[Errhandler] // nil means MPI_ERRORS_ARE_FATAL
	holds      atomic.Int32               // by persistent requests, which outlive MPI_Comm_free
}

// The predefined communicators, which have no core before MPI_Init.
var world, self *Comm

func predefineComms() {
	Comms.open("Comm", "MPI_COMM_NULL")
	world = Comms.predefine(abi.CommWorld, &Comm{})
	self = Comms.predefine(abi.CommSelf, &Comm{})
}

// openComms runs at the end of MPI_Init.
func openComms() error {
	world.core, self.core = rt.World(), rt.Self()
	return nil
}

// closeComms runs at the start of MPI_Finalize, when all calls are still legal.
func closeComms() error { return nil }

// hold puts off the closing of the core communicator by one call of drop.
func (c *Comm) hold() { c.holds.Add(1) }

// drop undoes a hold or the communicator's creation, and closes it if that was the last.
func (c *Comm) drop() error {
	if c.holds.Add(-1) >= 0 {
		return nil
	}
	return c.core.Close()
}

// CommRank returns this process's rank.
func CommRank(c *Comm) (int, error) { return c.core.Rank(), nil }

// CommSize returns the size of this process's group.
func CommSize(c *Comm) (int, error) { return c.core.Size(), nil }
