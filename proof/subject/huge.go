package main

import (
	"context"

	"github.com/gorun-mpi/gorun/runtime/mpi"
)

// huge moves more bytes than 32 bits can count: with two ranks by Send and Bcast, with more by Gather.
func huge(ctx context.Context, c *mpi.Comm, _ int) error {
	if c.Size() > 2 {
		return hugeGather(ctx, c)
	}
	data := make([]int, 1<<28+1)
	var err error
	if c.Rank() == 0 {
		err = mpi.Send(ctx, c, count(data, 1<<40), 1, 0)
	} else if _, err = mpi.Recv(ctx, c, data, 0, 0); err == nil {
		err = checkCount("Send", data, 1<<40)
		count(data, 1<<50)
	}
	if err == nil {
		err = mpi.Bcast(ctx, c, data, 1)
	}
	if err != nil {
		return err
	}
	return checkCount("Bcast", data, 1<<50)
}

func hugeGather(ctx context.Context, c *mpi.Comm) error {
	const block = 600 << 20 / 8
	var all []int
	if c.Rank() == 0 {
		all = make([]int, block*c.Size())
	}
	if err := mpi.Gather(ctx, c, all, count(make([]int, block), block*c.Rank()), 0); err != nil {
		return err
	}
	return checkCount("Gather", all, 0)
}

func count(data []int, from int) []int {
	for i := range data {
		data[i] = from + i
	}
	return data
}

func checkCount(call string, data []int, from int) error {
	for i, got := range data {
		if got != from+i {
			return wrong("after %s, element %d is %d", call, i, got)
		}
	}
	return nil
}
