package gpu_test

import (
	"context"
	"errors"
	"fmt"

	"github.com/gorun-mpi/gorun/gpu"
	"github.com/gorun-mpi/gorun/runtime/mpi"
)

// Every rank squares some numbers, on its device if it has one, and all meet in one Allreduce.
func Example() {
	err := mpi.Run(context.Background(), func(ctx context.Context, c *mpi.Comm) error {
		numbers := []float32{1, 2, 3}
		if device, err := gpu.Open(ctx, c); err == nil {
			defer device.Close()
			if err := sumSquares(ctx, c, device, numbers); err != nil {
				return err
			}
		} else {
			for i, x := range numbers {
				numbers[i] = x * x
			}
			if err := mpi.Allreduce(ctx, c, numbers, numbers, mpi.Sum); err != nil {
				return err
			}
		}
		fmt.Println(numbers)
		return nil
	})
	if err != nil {
		fmt.Println(err)
	}
	// Output: [1 4 9]
}

func sumSquares(ctx context.Context, c *mpi.Comm, device *gpu.Device, numbers []float32) error {
	program, err := device.Build(`kernel void square(global float *x) { x[get_global_id(0)] *= x[get_global_id(0)]; }`)
	if err != nil {
		return err
	}
	square, err := program.Kernel("square")
	if err != nil {
		return err
	}
	x, err := gpu.Upload(device, numbers)
	if err != nil {
		return err
	}
	return errors.Join(square.Run(x.Len(), x), gpu.Allreduce(ctx, c, x, x, mpi.Sum), x.Read(numbers))
}
