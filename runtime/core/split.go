package core

import (
	"cmp"
	"context"
	"encoding/binary"
	"slices"

	"github.com/gorun-mpi/gorun/collectives"
	"github.com/gorun-mpi/gorun/collectives/ledger"
	"github.com/gorun-mpi/gorun/transport"
)

// Split returns a communicator of the ranks that give the same color, in the order of their keys
// and then of their ranks. A rank with a negative color gets nil.
func (c *Comm) Split(ctx context.Context, color, key int) (*Comm, error) {
	team, err := c.join(ctx, ledger.Call{Kind: ledger.Split}, nil)
	if err != nil {
		return nil, err
	}
	const entry = 16
	own := binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(nil, uint64(color)), uint64(key))
	all, derived := make([]byte, entry*len(c.peers)), deriveContext(c.callContext(), uint64(color))
	if err := c.leave(team.Allgather(collectives.Bytes(all), collectives.Bytes(own))); err != nil || color < 0 {
		return nil, err
	}

	field := func(rank, offset int) int { return int(binary.LittleEndian.Uint64(all[entry*rank+offset:])) }
	var ranks []int
	for rank := range c.peers {
		if field(rank, 0) == color {
			ranks = append(ranks, rank)
		}
	}
	slices.SortStableFunc(ranks, func(a, b int) int { return cmp.Compare(field(a, 8), field(b, 8)) })
	peers := make([]transport.Peer, len(ranks))
	for i, rank := range ranks {
		peers[i] = c.peers[rank]
	}
	return c.rt.newComm(derived, slices.Index(ranks, c.rank), peers, nil), nil
}

// Dup returns a communicator of the same ranks with messages of its own. All ranks must call it,
// in its place among their collectives, but it does not wait for them.
func (c *Comm) Dup() (*Comm, error) { return c.twin(ledger.Dup) }

// Start runs f in the background, with a communicator that is like a Dup of c and lasts as long.
// It is the non-blocking form of every collective.
func (c *Comm) Start(f func(ctx context.Context, c *Comm) error) Request { return c.start(c.Go, f) }

// StartSoon is Start by way of Soon.
func (c *Comm) StartSoon(f func(ctx context.Context, c *Comm) error) Request {
	return c.start(c.Soon, f)
}

func (c *Comm) start(run func(func(context.Context) error) Request, f func(context.Context, *Comm) error) Request {
	twin, err := c.twin(ledger.Start)
	if err != nil {
		return c.Completed(err)
	}
	twin.collective.transient = true
	return run(func(ctx context.Context) error {
		err := f(ctx, twin)
		_ = twin.Close() // it has no board to release, and f may have closed it
		return err
	})
}

func (c *Comm) twin(kind ledger.Kind) (*Comm, error) {
	call := ledger.Call{Kind: kind}
	if err := c.enter(call); err != nil {
		return nil, c.failCall(call, err)
	}
	derived := c.callContext()
	c.vacate()
	return c.rt.newComm(derived, c.rank, c.peers, c.remote), nil
}

// callContext returns a context that belongs to the collective call under way.
func (c *Comm) callContext() uint64 { return deriveContext(c.context, c.collective.ledger.Calls) }
