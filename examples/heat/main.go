// Heat lets a square plate cool, exchanging halos while it computes, and checks it against theory.
//
//	gorun -np 4 ./examples/heat -side 512 -steps 1000
package main

import (
	"context"
	"flag"
	"fmt"

	"github.com/gorun-mpi/gorun/examples/heat/plate"
	"github.com/gorun-mpi/gorun/runtime/mpi"
)

var (
	side  = flag.Int("side", 256, "points along each side of the plate")
	steps = flag.Int("steps", 200, "time steps")
)

func main() {
	flag.Parse()
	mpi.Main(run)
}

func run(ctx context.Context, c *mpi.Comm) error {
	strip, err := plate.New(c, *side)
	if err != nil {
		return err
	}
	if err := strip.Solve(ctx, *steps); err != nil {
		return err
	}
	if err := strip.Check(); err != nil {
		return err
	}
	if err := mpi.Barrier(ctx, c); err != nil {
		return err
	}
	if c.Rank() == 0 {
		fmt.Printf("after %d steps on %d ranks the peak has cooled from 1 to %.6f, as theory says\n", *steps, c.Size(), strip.Peak())
	}
	return nil
}
