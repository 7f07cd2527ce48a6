package main

import (
	"context"
	"fmt"
	"time"

	"github.com/gorun-mpi/gorun/runtime/mpi"
)

func (t *trial) barrier() error    { return mpi.Barrier(t.ctx, t.comm) }
func (t *trial) allreduce() error  { return mpi.Allreduce(t.ctx, t.comm, t.out, t.in, mpi.Sum) }
func (t *trial) scan() error       { return mpi.Scan(t.ctx, t.comm, t.out, t.in, mpi.Sum) }
func (t *trial) exscan() error     { return mpi.Exscan(t.ctx, t.comm, t.out, t.in, mpi.Sum) }
func (t *trial) allgather() error  { return mpi.Allgather(t.ctx, t.comm, t.out, t.in) }
func (t *trial) allgatherv() error { return mpi.Allgatherv(t.ctx, t.comm, t.outBlocks, t.in) }
func (t *trial) alltoall() error   { return mpi.Alltoall(t.ctx, t.comm, t.out, t.in) }
func (t *trial) alltoallv() error  { return mpi.Alltoallv(t.ctx, t.comm, t.outBlocks, t.inBlocks) }

func (t *trial) reduceScatter() error { return mpi.ReduceScatter(t.ctx, t.comm, t.out, t.in, mpi.Sum) }

func (t *trial) iallreduce() error {
	return mpi.WaitAll(t.ctx, mpi.Start(t.comm, func(ctx context.Context, c *mpi.Comm) error {
		return mpi.Allreduce(ctx, c, t.out, t.in, mpi.Sum)
	}))
}

// eachRoot gives every rank a turn as root, so that no root runs ahead of the others.
func (t *trial) eachRoot(call func(root int) error) error {
	for root := range t.size {
		if err := call(root); err != nil {
			return err
		}
	}
	return nil
}

func (t *trial) bcast() error {
	return t.eachRoot(func(root int) error {
		if root == t.rank {
			return mpi.Bcast(t.ctx, t.comm, t.in, root)
		}
		return mpi.Bcast(t.ctx, t.comm, t.outBlocks[root], root)
	})
}

func (t *trial) reduce() error {
	return t.eachRoot(func(root int) error { return mpi.Reduce(t.ctx, t.comm, t.out, t.in, mpi.Sum, root) })
}

func (t *trial) gather() error {
	return t.eachRoot(func(root int) error { return mpi.Gather(t.ctx, t.comm, t.out, t.in, root) })
}

func (t *trial) gatherv() error {
	return t.eachRoot(func(root int) error { return mpi.Gatherv(t.ctx, t.comm, t.outBlocks, t.in, root) })
}

func (t *trial) scatter() error {
	return t.eachRoot(func(root int) error { return mpi.Scatter(t.ctx, t.comm, t.outBlocks[root], t.in, root) })
}

func (t *trial) scatterv() error {
	return t.eachRoot(func(root int) error { return mpi.Scatterv(t.ctx, t.comm, t.outBlocks[root], t.inBlocks, root) })
}

// split parts the even ranks from the odd ones, reverses their order, and notes this rank's place.
func (t *trial) split() error {
	half, err := t.comm.Split(t.ctx, t.rank%2, -t.rank)
	if err != nil {
		return err
	}
	t.out[0] = float64(1 + half.Rank())
	return half.Close()
}

func (t *trial) checkBarrier() error {
	start := time.Now()
	if t.rank == t.size-1 {
		time.Sleep(200 * time.Millisecond)
	}
	err := t.barrier()
	if err == nil && time.Since(start) < 50*time.Millisecond {
		return fmt.Errorf("rank %d left before the last rank came", t.rank)
	}
	return err
}
