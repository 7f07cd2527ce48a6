package main

import (
	"context"
	"fmt"

	"github.com/gorun-mpi/gorun/runtime/mpi"
)

func main() {
	mpi.Main(func(ctx context.Context, c *mpi.Comm) error {
		sum := []int{c.Rank()}
		err := mpi.Allreduce(ctx, c, sum, sum, mpi.Sum)
		if err == nil && c.Rank() == 0 {
			fmt.Println(c.Size(), "ranks add up to", sum[0])
		}
		return err
	})
}
