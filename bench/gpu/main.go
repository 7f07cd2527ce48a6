// Gpu times transfers and Allreduce on each rank's device. run.sh sets it beside its rivals.
//
//	gorun -np 1 ./bench/gpu transfer
//	gorun -np 4 ./bench/gpu allreduce
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/gorun-mpi/gorun/gpu"
	"github.com/gorun-mpi/gorun/runtime/mpi"
)

var small = flag.Bool("small", false, "use a sixty-fourth of the data, to check the benchmark itself")

func main() {
	flag.Parse()
	mpi.Main(func(ctx context.Context, c *mpi.Comm) error {
		benchmark, known := map[string]func(context.Context, *mpi.Comm, *gpu.Device) error{
			"transfer": transfer, "allreduce": allreduce,
		}[flag.Arg(0)]
		if !known {
			return errors.New("usage: gpu [-small] transfer|allreduce")
		}
		device, err := gpu.Open(ctx, c)
		if err != nil {
			return err
		}
		defer device.Close()
		if c.Rank() == 0 {
			fmt.Println("#", device.Info())
		}
		return benchmark(ctx, c, device)
	})
}

func scaled(bytes int) int {
	if *small {
		return bytes / 64
	}
	return bytes
}

// median runs work a few times to warm up and then repeats times, each after a barrier. It returns
// the median of the slowest rank's times, in seconds.
func median(ctx context.Context, c *mpi.Comm, repeats int, work func() error) (float64, error) {
	const warmUps = 3
	times := make([]float64, warmUps+repeats)
	for i := range times {
		if err := mpi.Barrier(ctx, c); err != nil {
			return 0, err
		}
		start := time.Now()
		if err := work(); err != nil {
			return 0, err
		}
		times[i] = time.Since(start).Seconds()
	}
	err := mpi.Allreduce(ctx, c, times, times, mpi.Max)
	slices.Sort(times[warmUps:])
	return times[warmUps+repeats/2], err
}

// allreduce does the work of allreduce.py.
func allreduce(ctx context.Context, c *mpi.Comm, device *gpu.Device) error {
	for _, test := range []struct{ bytes, repeats int }{{1 << 20, 301}, {64 << 20, 21}} {
		values := make([]float32, scaled(test.bytes)/4)
		for i := range values {
			values[i] = float32(i%1021 + c.Rank())
		}
		src, err := gpu.Upload(device, values)
		if err != nil {
			return err
		}
		dst, err := gpu.NewBuffer[float32](device, len(values))
		if err != nil {
			return err
		}
		seconds, err := median(ctx, c, test.repeats, func() error { return gpu.Allreduce(ctx, c, dst, src, mpi.Sum) })
		if err := errors.Join(err, dst.Read(values)); err != nil {
			return err
		}
		for i, sum := range values {
			if want := float32(i%1021*c.Size() + c.Size()*(c.Size()-1)/2); sum != want {
				return fmt.Errorf("element %d is %v, not %v", i, sum, want)
			}
		}
		if c.Rank() == 0 {
			fmt.Printf("allreduce %9d bytes  gorun %10.1f us\n", len(values)*4, seconds*1e6)
		}
	}
	return nil
}

func randomBytes(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return data
}
