// Gradient fits a linear model by data-parallel gradient descent. Each rank has a share of the
// samples, and every step averages the ranks' gradients with one Allreduce. Ranks that keep theirs
// on a device and ranks that keep it in a slice meet in that same call.
//
//	gorun -np 4 ./examples/gpu/gradient
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/gorun-mpi/gorun/examples/gpu/internal/choose"
	"github.com/gorun-mpi/gorun/gpu"
	"github.com/gorun-mpi/gorun/runtime/mpi"
)

const (
	samples  = 4096
	features = 256
	steps    = 8
	rate     = float32(0.5) / samples // the division turns the sum of the gradients into their mean
)

// share is some of the samples: a row of x for each y.
type share struct{ x, y []float32 }

func main() {
	flag.Parse()
	mpi.Main(run)
}

func run(ctx context.Context, c *mpi.Comm) error {
	own := generate(samples*c.Rank()/c.Size(), samples*(c.Rank()+1)/c.Size())
	var onDevice *deviceModel
	device, err := choose.Device(ctx, c, func(d *gpu.Device) (err error) {
		onDevice, err = newDeviceModel(d, own)
		return err
	})
	if err != nil {
		return err
	}

	var weights []float32
	if device != nil {
		defer device.Close()
		weights, err = onDevice.train(ctx, c)
	} else {
		weights, err = own.train(func(gradient []float32) error { return mpi.Allreduce(ctx, c, gradient, gradient, mpi.Sum) })
	}
	if err != nil {
		return err
	}
	return compareWithSerial(ctx, c, weights)
}

// generate returns samples whose y is the sum of x[j] * sin(j).
func generate(from, to int) share {
	var s share
	for sample := from; sample < to; sample++ {
		random, y := rand.New(rand.NewPCG(uint64(sample), 0)), 0.0
		for j := range features {
			x := random.NormFloat64()
			s.x, y = append(s.x, float32(x)), y+x*math.Sin(float64(j))
		}
		s.y = append(s.y, float32(y))
	}
	return s
}

// train descends on the CPU. combine adds the other ranks' gradients to this one's.
func (s share) train(combine func(gradient []float32) error) ([]float32, error) {
	weights, gradient := make([]float32, features), make([]float32, features)
	for range steps {
		clear(gradient)
		for i, y := range s.y {
			row, miss := s.x[i*features:][:features], -y
			for j, x := range row {
				miss += x * weights[j]
			}
			for j, x := range row {
				gradient[j] += x * miss
			}
		}
		if err := combine(gradient); err != nil {
			return nil, err
		}
		for j := range weights {
			weights[j] -= rate * gradient[j]
		}
	}
	return weights, nil
}

// compareWithSerial checks every rank's weights against those of one rank with all the samples.
func compareWithSerial(ctx context.Context, c *mpi.Comm, weights []float32) error {
	serial := make([]float32, features)
	if c.Rank() == 0 {
		serial, _ = generate(0, samples).train(func([]float32) error { return nil })
	}
	if err := mpi.Bcast(ctx, c, serial, 0); err != nil {
		return err
	}
	worst := []float64{0, 0} // off the serial weights, and off the true ones
	for j, weight := range weights {
		worst[0] = max(worst[0], math.Abs(float64(weight-serial[j])))
		worst[1] = max(worst[1], math.Abs(float64(weight)-math.Sin(float64(j))))
	}
	if err := mpi.Allreduce(ctx, c, worst, worst, mpi.Max); err != nil || c.Rank() != 0 {
		return err
	}
	fmt.Printf("after %d steps the weights are within %.1e of the true ones and %.1e of the serial ones\n", steps, worst[1], worst[0])
	if near := worst[0] < 1e-5; !near { // the sums run in another order
		return errors.New("the weights differ from the serial ones")
	}
	fmt.Println("matches the serial result")
	return nil
}
