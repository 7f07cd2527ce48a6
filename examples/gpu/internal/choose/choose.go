// Package choose picks a device or the CPU for each rank of an example. It is not part of the
// public API.
package choose

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"strings"

	"github.com/gorun-mpi/gorun/gpu"
	"github.com/gorun-mpi/gorun/runtime/mpi"
	"github.com/gorun-mpi/gorun/runtime/mpi/value"
)

var onlyCPU = flag.Bool("cpu", false, "leave the devices alone")

// Device returns this rank's device, or nil if it is to use the CPU, and has rank 0 print what
// every rank chose and why. prepare readies a device for the work, or says why it cannot do it.
func Device(ctx context.Context, c *mpi.Comm, prepare func(*gpu.Device) error) (*gpu.Device, error) {
	var choice string
	device, err := open(ctx, c, prepare)
	if err == nil {
		choice = "device " + device.Info().String()
	} else {
		choice = "the CPU (" + strings.ReplaceAll(err.Error(), "\n", "; ") + ")"
	}
	host, _ := os.Hostname()
	lines, err := value.Gather(ctx, c, fmt.Sprintf("rank %d on %s uses %s\n", c.Rank(), host, choice), 0)
	fmt.Print(strings.Join(lines, ""))
	return device, err
}

func open(ctx context.Context, c *mpi.Comm, prepare func(*gpu.Device) error) (*gpu.Device, error) {
	if *onlyCPU {
		return nil, errors.New("as -cpu asks")
	}
	device, err := gpu.Open(ctx, c)
	if err != nil {
		return nil, err
	}
	if err := prepare(device); err != nil {
		device.Close()
		return nil, err
	}
	return device, nil
}
