// Command probe is the program that the tests launch. It checks one Allreduce, and then does what
// its argument says.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/gorun-mpi/gorun/runtime/mpi"
)

func main() {
	mpi.Main(func(ctx context.Context, c *mpi.Comm) error {
		if _, err := sum(ctx, c, 1); err != nil {
			return err
		}
		host, err := os.Hostname()
		if err != nil {
			return err
		}
		switch strings.Join(os.Args[1:], " ") {
		case "":
			fmt.Println(c.Rank(), host)
		case "fail":
			if c.Rank() == c.Size()-1 {
				return errors.New("failing on purpose")
			}
			return mpi.Barrier(ctx, c)
		case "forever":
			fmt.Println("ready")
			for ; err == nil; time.Sleep(100 * time.Millisecond) {
				err = mpi.Barrier(ctx, c)
			}
		case "survive":
			return survive(ctx, c)
		case "stuck":
			_, err = mpi.Recv(ctx, c, []byte{}, (c.Rank()+1)%c.Size(), 0)
		case "connections":
			return countConnections()
		case "long":
			_, err = sum(ctx, c, 1<<18)
		case "time":
			return timeSums(ctx, c)
		}
		return err
	})
}

// sum checks an Allreduce of some elements, and returns the time that it took on this rank.
func sum(ctx context.Context, c *mpi.Comm, elements int) (time.Duration, error) {
	values := slices.Repeat([]float64{float64(c.Rank() + 1)}, elements)
	if elements > 1 {
		if err := mpi.Barrier(ctx, c); err != nil {
			return 0, err
		}
	}
	start := time.Now()
	if err := mpi.Allreduce(ctx, c, values, values, mpi.Sum); err != nil {
		return 0, err
	}
	took, want := time.Since(start), float64(c.Size()*(c.Size()+1)/2)
	if slices.Min(values) != want || slices.Max(values) != want {
		return 0, fmt.Errorf("the sums run from %v to %v, and should be %v", slices.Min(values), slices.Max(values), want)
	}
	return took, nil
}

// survive carries on until ranks are lost, and then prints how many are left to sum with.
func survive(ctx context.Context, c *mpi.Comm) error {
	fmt.Println("ready")
	for mpi.Barrier(ctx, c) == nil {
		time.Sleep(100 * time.Millisecond)
	}
	survivors, err := c.Shrink(ctx)
	if err != nil {
		return err
	}
	fmt.Println(survivors.Size(), "left")
	_, err = sum(ctx, survivors, 1)
	return err
}

// countConnections prints the TCP connections of this host, which is meant to have no others.
func countConnections() error {
	const established = " 01 "
	v4, err4 := os.ReadFile("/proc/net/tcp")
	v6, err6 := os.ReadFile("/proc/net/tcp6")
	fmt.Println(strings.Count(string(v4)+string(v6), established))
	return errors.Join(err4, err6)
}

// timeSums prints the median seconds in which the slowest rank finishes an Allreduce of 16 MiB.
func timeSums(ctx context.Context, c *mpi.Comm) error {
	seconds := make([]float64, 7)
	for i := range seconds {
		took, err := sum(ctx, c, 16<<20/8)
		if err != nil {
			return err
		}
		seconds[i] = took.Seconds()
	}
	err := mpi.Allreduce(ctx, c, seconds, seconds, mpi.Max)
	if slices.Sort(seconds); c.Rank() == 0 {
		fmt.Println(seconds[len(seconds)/2])
	}
	return err
}
