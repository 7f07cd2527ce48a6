// Polyglot is one job in three languages. Go hands out noisy points on a line, Python and R ranks
// each fit their share, and all of them add up the squared residuals.
//
//	gorun -np 1 ./examples/polyglot : -np 2 python3 examples/polyglot/fit.py : -np 1 Rscript examples/polyglot/fit.R
package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/gorun-mpi/gorun/runtime/mpi"
	"github.com/gorun-mpi/gorun/runtime/mpi/value"
)

// plan and fit travel as MessagePack: a dict in Python, a named list in R.
type (
	plan struct {
		Points, TagX, TagY int
	}
	fit struct {
		Method           string
		Intercept, Slope float64
	}
)

const intercept, slope, noise = 1.0, 2.0, 0.5

func main() { mpi.Main(run) }

func run(ctx context.Context, c *mpi.Comm) error {
	if c.Rank() != 0 || c.Size() == 1 {
		return errors.New("start this as rank 0, followed by ranks that run fit.py or fit.R")
	}
	p, err := value.Bcast(ctx, c, plan{Points: 100_000, TagX: 1, TagY: 2}, 0)
	if err != nil {
		return err
	}
	for rank := 1; rank < c.Size(); rank++ {
		x, y := sample(p.Points, uint64(rank))
		if err := errors.Join(mpi.Send(ctx, c, x, rank, p.TagX), mpi.Send(ctx, c, y, rank, p.TagY)); err != nil {
			return err
		}
	}

	fits, err := value.Gather(ctx, c, fit{}, 0)
	if err != nil {
		return err
	}
	for i, f := range fits[1:] {
		fmt.Printf("rank %d, %s: y = %.1f + %.1f x\n", i+1, f.Method, f.Intercept, f.Slope)
	}

	totals := []float64{0, 0} // the squared residuals, and how many
	if err := mpi.Allreduce(ctx, c, totals, totals, mpi.Sum); err != nil {
		return err
	}
	fmt.Printf("noise %.2f over %.0f points\n", math.Sqrt(totals[0]/totals[1]), totals[1])
	return nil
}

func sample(points int, seed uint64) (x, y []float64) {
	random := rand.New(rand.NewPCG(seed, 0))
	x, y = make([]float64, points), make([]float64, points)
	for i := range x {
		x[i] = random.Float64()
		y[i] = intercept + slope*x[i] + noise*random.NormFloat64()
	}
	return x, y
}
