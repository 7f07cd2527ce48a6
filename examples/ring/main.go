// Ring passes a token round the ranks, each of which adds its own number to it.
//
//	gorun -np 4 ./examples/ring
package main

import (
	"context"
	"fmt"

	"github.com/gorun-mpi/gorun/runtime/mpi"
)

const (
	laps = 100
	tag  = 0
)

func main() { mpi.Main(run) }

func run(ctx context.Context, c *mpi.Comm) error {
	rank, size := c.Rank(), c.Size()
	left, right := (rank+size-1)%size, (rank+1)%size
	token := []int{0}
	for range laps {
		if rank != 0 {
			if _, err := mpi.Recv(ctx, c, token, left, tag); err != nil {
				return err
			}
		}
		// Rank 0 waits for the token to come back while it sends, so a ring of one works too.
		from := mpi.NoRank
		if rank == 0 {
			from = left
		}
		if _, err := mpi.Sendrecv(ctx, c, token, []int{token[0] + rank + 1}, from, right, tag); err != nil {
			return err
		}
	}
	if rank != 0 {
		return nil
	}
	if want := laps * size * (size + 1) / 2; token[0] != want {
		return fmt.Errorf("the token is %d, want %d", token[0], want)
	}
	fmt.Printf("the token is %d after %d laps of %d ranks\n", token[0], laps, size)
	return nil
}
