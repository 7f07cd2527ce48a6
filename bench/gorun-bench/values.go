package main

import (
	"github.com/gorun-mpi/gorun/runtime/mpi/value"
)

// valueSteps send the same slices as values. The receiver allocates, so these steps also copy what
// arrives to where the check looks.
var valueSteps = map[string]func(*trial) error{
	"pingpong":  (*trial).pingpongValue,
	"bcast":     (*trial).bcastValue,
	"allreduce": (*trial).allreduceValue,
	"allgather": func(t *trial) error { return t.keep(value.Allgather(t.ctx, t.comm, t.in)) },
	"alltoall":  func(t *trial) error { return t.keep(value.Alltoall(t.ctx, t.comm, t.inBlocks)) },
}

func (t *trial) keep(blocks [][]float64, err error) error {
	for i, block := range blocks {
		copy(t.outBlocks[i], block)
	}
	return err
}

func (t *trial) pingpongValue() error {
	if t.rank > 1 {
		return nil
	}
	if t.rank == 0 {
		if err := value.Send(t.ctx, t.comm, t.in, 1, 0); err != nil {
			return err
		}
	}
	got, _, err := value.Recv[[]float64](t.ctx, t.comm, 1-t.rank, 0)
	copy(t.out, got)
	if t.rank == 0 || err != nil {
		return err
	}
	return value.Send(t.ctx, t.comm, got, 0, 0)
}

func (t *trial) bcastValue() error {
	return t.eachRoot(func(root int) error {
		got, err := value.Bcast(t.ctx, t.comm, t.in, root)
		if root != t.rank {
			copy(t.outBlocks[root], got)
		}
		return err
	})
}

func (t *trial) allreduceValue() error {
	total, err := value.Allreduce(t.ctx, t.comm, t.in, func(a, b []float64) []float64 {
		for i := range a {
			a[i] += b[i]
		}
		return a
	})
	copy(t.out, total)
	return err
}
