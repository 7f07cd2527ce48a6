package main

import (
	"context"
	"errors"

	"github.com/gorun-mpi/gorun/runtime/mpi"
)

type shape struct{ height, width, entries int }

func (m matrix) shape() shape { return shape{m.height(), m.width, len(m.values)} }

func (s shape) allocate() matrix {
	return matrix{s.width, make([]int64, s.height+1), make([]int32, s.entries), make([]float64, s.entries)}
}

// broadcast gives every rank the matrix of rank 0.
func broadcast(ctx context.Context, c *mpi.Comm, m *matrix) error {
	shapes := []shape{m.shape()}
	if err := mpi.Bcast(ctx, c, shapes, 0); err != nil {
		return err
	}
	if c.Rank() != 0 {
		*m = shapes[0].allocate()
	}
	return errors.Join(mpi.Bcast(ctx, c, m.starts, 0), mpi.Bcast(ctx, c, m.columns, 0), mpi.Bcast(ctx, c, m.values, 0))
}

// stack gives rank 0 the ranks' bands, one above another.
func stack(ctx context.Context, c *mpi.Comm, band matrix) (matrix, error) {
	if c.Size() == 1 {
		return band, nil
	}
	shapes := make([]shape, c.Size())
	if err := mpi.Allgather(ctx, c, shapes, []shape{band.shape()}); err != nil {
		return matrix{}, err
	}
	tops := []shape{{width: band.width}} // what lies above each band, and at last the whole
	for i, s := range shapes {
		tops = append(tops, shape{tops[i].height + s.height, s.width, tops[i].entries + s.entries})
	}
	for i := range band.starts {
		band.starts[i] += int64(tops[c.Rank()].entries)
	}

	var (
		whole   matrix
		ends    [][]int64
		columns [][]int32
		values  [][]float64
	)
	if c.Rank() == 0 {
		whole = tops[c.Size()].allocate()
		for i, top := range tops[:c.Size()] {
			ends = append(ends, whole.starts[top.height+1:tops[i+1].height+1])
			columns = append(columns, whole.columns[top.entries:tops[i+1].entries])
			values = append(values, whole.values[top.entries:tops[i+1].entries])
		}
	}
	return whole, errors.Join(
		mpi.Gatherv(ctx, c, ends, band.starts[1:], 0),
		mpi.Gatherv(ctx, c, columns, band.columns, 0),
		mpi.Gatherv(ctx, c, values, band.values, 0))
}
