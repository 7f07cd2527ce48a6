// Spgemm multiplies two sparse matrices. Each rank takes a band of A's rows and all of B, and
// works on its device if it has one that is fit, or else on the CPU.
//
//	gorun -np 4 ./examples/gpu/spgemm                               # 100 x 100, generated
//	gorun -np 4 ./examples/gpu/spgemm -rows 100000 -density 0.0001
//	gorun -np 4 ./examples/gpu/spgemm -o product.mtx a.mtx b.mtx    # Matrix Market files
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"time"

	"github.com/gorun-mpi/gorun/examples/gpu/internal/choose"
	"github.com/gorun-mpi/gorun/gpu"
	"github.com/gorun-mpi/gorun/runtime/mpi"
)

var (
	rows    = flag.Int("rows", 100, "the rows and columns of generated matrices")
	density = flag.Float64("density", 0.02, "the share of a generated matrix that is filled")
	output  = flag.String("o", "", "write the product to this Matrix Market `file`")
	check   = flag.Bool("check", true, "compare with a serial product")
)

func main() {
	flag.Parse()
	mpi.Main(run)
}

func run(ctx context.Context, c *mpi.Comm) (err error) {
	var a, b matrix
	if c.Rank() == 0 {
		if a, b, err = inputs(flag.Args()); err != nil {
			return err
		}
	}
	var kernel *gpu.Kernel
	device, err := choose.Device(ctx, c, func(d *gpu.Device) (err error) {
		kernel, err = buildKernel(d)
		return err
	})
	if err != nil {
		return err
	}
	if device != nil {
		defer device.Close()
	}

	start := time.Now()
	if err := errors.Join(broadcast(ctx, c, &a), broadcast(ctx, c, &b)); err != nil {
		return err
	}
	band, err := multiply(c, device, kernel, a.share(c.Rank(), c.Size()), b)
	if err != nil {
		return err
	}
	product, err := stack(ctx, c, band)
	if err != nil || c.Rank() != 0 {
		return err
	}
	fmt.Printf("the product is %d x %d with %d entries, in %.3f s\n",
		product.height(), product.width, len(product.values), time.Since(start).Seconds())

	if *check {
		if !product.equal(multiplyOnCPU(a, b)) {
			return errors.New("the product differs from the serial one")
		}
		fmt.Println("matches the serial result")
	}
	return save(product)
}

func inputs(paths []string) (a, b matrix, err error) {
	switch len(paths) {
	case 0:
		if fits := *rows >= 0 && *rows <= maxSide && *density > 0 && *density <= 1 &&
			*density*float64(*rows)*float64(*rows) <= maxGenerated; !fits {
			return a, b, fmt.Errorf("-rows is at most %d, -density is above 0 and at most 1, and together they give at most %d entries", maxSide, maxGenerated)
		}
		return generate(*rows, *density, 1), generate(*rows, *density, 2), nil
	case 2:
		if a, err = readFile(paths[0]); err != nil {
			return a, b, err
		}
		if b, err = readFile(paths[1]); err == nil && a.width != b.height() {
			err = fmt.Errorf("%s has %d columns but %s has %d rows", paths[0], a.width, paths[1], b.height())
		}
		return a, b, err
	}
	return a, b, errors.New("usage: spgemm [flags] [A.mtx B.mtx]")
}

func multiply(c *mpi.Comm, device *gpu.Device, kernel *gpu.Kernel, a, b matrix) (matrix, error) {
	if device != nil {
		product, err := multiplyOnDevice(device, kernel, a, b)
		if !errors.Is(err, gpu.ErrNoMemory) {
			return product, err
		}
		fmt.Printf("rank %d uses the CPU after all (%v)\n", c.Rank(), err)
	}
	return multiplyOnCPU(a, b), nil
}

func save(product matrix) error {
	if *output == "" {
		return nil
	}
	file, err := os.Create(*output)
	if err != nil {
		return err
	}
	return errors.Join(writeMarket(file, product), file.Close())
}
