// Pi integrates 4/(1+x²) from 0 to 1, with the intervals dealt out among the ranks.
//
//	gorun -np 8 ./examples/pi
package main

import (
	"context"
	"fmt"
	"math"

	"github.com/gorun-mpi/gorun/runtime/mpi"
)

const intervals = 10_000_000

func main() { mpi.Main(run) }

func run(ctx context.Context, c *mpi.Comm) error {
	sum := []float64{0}
	for i := c.Rank(); i < intervals; i += c.Size() {
		x := (float64(i) + 0.5) / intervals
		sum[0] += 4 / (1 + x*x)
	}
	if err := mpi.Allreduce(ctx, c, sum, sum, mpi.Sum); err != nil {
		return err
	}

	pi := sum[0] / intervals
	if math.Abs(pi-math.Pi) > 1e-10 {
		return fmt.Errorf("%.12f is not pi", pi)
	}
	if c.Rank() == 0 {
		fmt.Printf("pi is %.10f, by %d ranks\n", pi, c.Size())
	}
	return nil
}
