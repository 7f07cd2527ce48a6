// Package plate solves the heat equation on a square whose edges are held at zero.
// It belongs to the heat example and the benchmarks. It is not part of the public API.
//
// Each rank owns a strip of rows, with a halo row above and below that mirrors its neighbours.
package plate

import (
	"context"
	"fmt"
	"math"

	"github.com/gorun-mpi/gorun/runtime/mpi"
)

// A Strip is one rank's share of the plate.
type Strip struct {
	comm         *mpi.Comm
	side         int // points along the plate, edges excluded
	first, rows  int // this rank's rows
	above, below int // neighbours
	wave         []float64
	now, next    []float64
	steps        int
}

// New divides a plate of side by side points among the ranks.
func New(c *mpi.Comm, side int) (*Strip, error) {
	rank, size := c.Rank(), c.Size()
	if side < size {
		return nil, fmt.Errorf("%d rows are too few for %d ranks", side, size)
	}
	s := &Strip{comm: c, side: side, first: side * rank / size, above: rank - 1, below: rank + 1}
	s.rows = side*(rank+1)/size - s.first
	if rank == 0 {
		s.above = mpi.NoRank
	}
	if rank == size-1 {
		s.below = mpi.NoRank
	}
	s.now, s.next = make([]float64, (s.rows+2)*(side+2)), make([]float64, (s.rows+2)*(side+2))
	s.wave = make([]float64, side+2)
	for i := 1; i <= side; i++ {
		s.wave[i] = math.Sin(math.Pi * float64(i) / float64(side+1))
	}
	return s, nil
}

func (s *Strip) row(grid []float64, i int) []float64 { return grid[i*(s.side+2):][:s.side+2] }

// Solve starts from a half sine wave in each direction, and lets it cool for some steps.
func (s *Strip) Solve(ctx context.Context, steps int) error {
	for i := 1; i <= s.rows; i++ {
		row := s.row(s.now, i)
		for j := range row {
			row[j] = s.wave[s.first+i] * s.wave[j]
		}
	}
	for s.steps = 0; s.steps < steps; s.steps++ {
		if err := s.step(ctx); err != nil {
			return err
		}
	}
	return nil
}

// step updates the rows that need no halo while the halos travel.
func (s *Strip) step(ctx context.Context) error {
	halos := []mpi.Request{
		mpi.Irecv(s.comm, s.row(s.now, 0), s.above, 0),
		mpi.Irecv(s.comm, s.row(s.now, s.rows+1), s.below, 0),
		mpi.Isend(s.comm, s.row(s.now, 1), s.above, 0),
		mpi.Isend(s.comm, s.row(s.now, s.rows), s.below, 0),
	}
	for i := 2; i < s.rows; i++ {
		s.update(i)
	}
	if err := mpi.WaitAll(ctx, halos...); err != nil {
		return err
	}
	s.update(1)
	s.update(s.rows)
	s.now, s.next = s.next, s.now
	return nil
}

func (s *Strip) update(i int) {
	// Slices of one length let the compiler drop its bounds checks.
	row, side := s.row(s.now, i), s.side
	up, down, left, right := s.row(s.now, i-1)[1:][:side], s.row(s.now, i+1)[1:][:side], row[:side], row[2:][:side]
	next := s.row(s.next, i)[1:][:side]
	for j := range next {
		next[j] = 0.25 * (up[j] + down[j] + left[j] + right[j])
	}
}

// Peak is the temperature that theory gives for the middle: each step scales the wave by one factor.
func (s *Strip) Peak() float64 {
	return math.Pow(math.Cos(math.Pi/float64(s.side+1)), float64(s.steps))
}

// Check compares every point of the strip with theory.
func (s *Strip) Check() error {
	peak := s.Peak()
	for i := 1; i <= s.rows; i++ {
		for j, got := range s.row(s.now, i) {
			if want := peak * s.wave[s.first+i] * s.wave[j]; !(math.Abs(got-want) < 1e-10) {
				return fmt.Errorf("row %d, column %d is %g, want %g", s.first+i, j, got, want)
			}
		}
	}
	return nil
}
