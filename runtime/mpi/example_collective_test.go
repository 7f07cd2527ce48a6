package mpi_test

import (
	"context"
	"errors"
	"fmt"

	"github.com/gorun-mpi/gorun/runtime/mpi"
	"github.com/gorun-mpi/gorun/runtime/mpi/internal/example"
)

func ExampleAllreduce() {
	example.Gorun(4, func(ctx context.Context, c *mpi.Comm) error {
		sums := []int{1, c.Rank()}
		err := mpi.Allreduce(ctx, c, sums, sums, mpi.Sum)
		if c.Rank() == 0 {
			fmt.Println(sums)
		}
		return err
	})
	// Output: [4 6]
}

func ExampleExactSum() {
	terms := []float64{1e100, 1, -1e100}
	example.Gorun(3, func(ctx context.Context, c *mpi.Comm) error {
		sum := []float64{terms[c.Rank()]}
		err := mpi.Reduce(ctx, c, sum, sum, mpi.ExactSum, 0)
		if c.Rank() == 0 {
			fmt.Println(sum)
		}
		return err
	})
	// Output: [1]
}

func ExampleNewOp() {
	type bid struct{ Price, Rank int }
	lowest := mpi.NewOp(func(a, b bid) bid {
		if a.Price < b.Price || a.Price == b.Price && a.Rank < b.Rank {
			return a
		}
		return b
	})
	prices := []int{30, 10, 20}
	example.Gorun(3, func(ctx context.Context, c *mpi.Comm) error {
		best := []bid{{prices[c.Rank()], c.Rank()}}
		err := mpi.Allreduce(ctx, c, best, best, lowest)
		if c.Rank() == 0 {
			fmt.Printf("%+v\n", best[0])
		}
		return err
	})
	// Output: {Price:10 Rank:1}
}

// Each rank learns where its items begin in a numbering of everybody's.
func ExampleExscan() {
	example.Gorun(3, func(ctx context.Context, c *mpi.Comm) error {
		items, first := []int{10 * (c.Rank() + 1)}, []int{0}
		err := mpi.Exscan(ctx, c, first, items, mpi.Sum)
		fmt.Println("rank", c.Rank(), "starts at", first[0])
		return err
	})
	// Unordered output:
	// rank 0 starts at 0
	// rank 1 starts at 10
	// rank 2 starts at 30
}

func ExampleScatter() {
	example.Gorun(2, func(ctx context.Context, c *mpi.Comm) error {
		var all []int
		if c.Rank() == 0 {
			all = []int{1, 2, 3, 4}
		}
		mine := make([]int, 2)
		if err := mpi.Scatter(ctx, c, mine, all, 0); err != nil {
			return err
		}
		for i := range mine {
			mine[i] *= mine[i]
		}
		err := mpi.Gather(ctx, c, all, mine, 0)
		if c.Rank() == 0 {
			fmt.Println(all)
		}
		return err
	})
	// Output: [1 4 9 16]
}

func ExampleAlltoall() {
	example.Gorun(2, func(ctx context.Context, c *mpi.Comm) error {
		row := []int{10 * c.Rank(), 10*c.Rank() + 1}
		err := mpi.Alltoall(ctx, c, row, row)
		fmt.Println("column", c.Rank(), "is", row)
		return err
	})
	// Unordered output:
	// column 0 is [0 10]
	// column 1 is [1 11]
}

func ExampleAllgatherv() {
	words := []string{"a", "bb", "ccc"}
	example.Gorun(3, func(ctx context.Context, c *mpi.Comm) error {
		mine, lengths := []byte(words[c.Rank()]), make([]int, c.Size())
		if err := mpi.Allgather(ctx, c, lengths, []int{len(mine)}); err != nil {
			return err
		}
		all := make([][]byte, c.Size())
		for rank, length := range lengths {
			all[rank] = make([]byte, length)
		}
		err := mpi.Allgatherv(ctx, c, all, mine)
		if c.Rank() == 0 {
			fmt.Printf("%s\n", all)
		}
		return err
	})
	// Output: [a bb ccc]
}

func ExampleStart() {
	example.Gorun(3, func(ctx context.Context, c *mpi.Comm) error {
		largest := []int{c.Rank()}
		reducing := mpi.Start(c, func(ctx context.Context, c *mpi.Comm) error {
			return mpi.Allreduce(ctx, c, largest, largest, mpi.Max)
		})
		// Other work goes here, and may use c.
		_, err := reducing.Wait(ctx)
		if c.Rank() == 0 {
			fmt.Println(largest)
		}
		return err
	})
	// Output: [2]
}

func ExampleComm_Split() {
	example.Gorun(4, func(ctx context.Context, c *mpi.Comm) error {
		row, err := c.Split(ctx, c.Rank()/2, 0)
		if err != nil {
			return err
		}
		members := make([]int, row.Size())
		err = mpi.Allgather(ctx, row, members, []int{c.Rank()})
		if row.Rank() == 0 {
			fmt.Println(members)
		}
		return errors.Join(err, row.Close())
	})
	// Unordered output:
	// [0 1]
	// [2 3]
}
