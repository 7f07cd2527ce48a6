package mpi

import "github.com/gorun-mpi/gorun/runtime/core"

// Special ranks and tags.
const (
	AnySource = core.AnySource // a receive from any rank
	AnyTag    = core.AnyTag    // a receive with any tag
	NoRank    = core.NoRank    // a send to it or a receive from it does nothing, as at the edge of a grid
	MaxTag    = core.MaxTag    // tags run from 0 to this
)

// Comm is a communicator: a group of ranks with a space of messages of its own.
type Comm core.Comm

func (c *Comm) core() *core.Comm {
	if c == nil {
		panic("mpi: the communicator is nil, as Split returns it for a negative color or with an error")
	}
	return (*core.Comm)(c)
}

// Rank is this process's number in the communicator, from 0.
func (c *Comm) Rank() int { return c.core().Rank() }

// Size is the number of ranks in the communicator.
func (c *Comm) Size() int { return c.core().Size() }

// LocalRank is this process's number among the communicator's ranks on its host.
func (c *Comm) LocalRank() int { return c.core().LocalRank() }

// Close releases a communicator that Split or Dup has made. It does not wait for the other ranks.
// It does nothing on nil, which Split gives to a rank that joins none.
func (c *Comm) Close() error {
	if c == nil {
		return nil
	}
	return c.core().Close()
}
