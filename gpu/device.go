// Package gpu gives each rank an OpenCL device, and passes messages to and from its memory.
//
// OpenCL is loaded at run time, so the same binary starts on hosts that lack it. There Open
// returns an error, which a program can answer with its CPU path:
//
//	device, err := gpu.Open(ctx, c)
//	if err != nil {
//		return onCPU(ctx, c)
//	}
//	defer device.Close()
//
// A device does what it is asked in order: a transfer or a message sees the results of all the
// kernels that were queued before it. Everything here is safe from any goroutine.
package gpu

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/gorun-mpi/gorun/internal/devices"
	"github.com/gorun-mpi/gorun/internal/opencl"
	"github.com/gorun-mpi/gorun/runtime/core"
	"github.com/gorun-mpi/gorun/runtime/mpi"
)

// Kind is a class of device.
type Kind string

// The kinds of device.
const (
	GPU         = Kind(devices.GPU)
	Accelerator = Kind(devices.Accelerator)
	CPU         = Kind(devices.CPU)
)

// Info describes a device. Its two indexes find the device in any other OpenCL binding.
type Info struct {
	Name          string
	Kind          Kind
	Platform      string
	PlatformIndex int // in the list from clGetPlatformIDs
	Index         int // in the platform's list from clGetDeviceIDs, of all types
	ComputeUnits  int
	Memory        int  // in bytes
	Float64       bool // kernels may use double

	found devices.Device
}

// String gives the device's name, kind, indexes and memory.
func (i Info) String() string { return i.found.String() }

// Assigned returns this rank's devices: one, or as many as --gpus-per-rank says. It is not
// collective, and loads no driver into this process.
func Assigned(ctx context.Context, c *mpi.Comm) ([]Info, error) {
	own, err := (*core.Comm)(c).Runtime().Devices(ctx)
	if err != nil {
		return nil, fmt.Errorf("gpu: %w", err)
	}
	infos := make([]Info, len(own))
	for i, d := range own {
		infos[i] = Info{d.Name, Kind(d.Kind), d.Platform, d.PlatformIndex, d.Index, d.ComputeUnits, d.Memory, d.Float64, d}
	}
	return infos, nil
}

// Device is an open device.
type Device struct {
	resource
	info Info
	cl   devices.Connection

	mu        sync.Mutex // guards what follows, and every resource of the device
	open      map[*resource]struct{}
	pinned    map[*resource][]byte // of each open Pinned
	allocated int                  // the bytes of its buffers
	spare     []opencl.Pinned      // for the windows of stages
}

// Open opens the first of this rank's devices. It is not collective, and succeeds only once a
// trial kernel has run.
func Open(ctx context.Context, c *mpi.Comm) (*Device, error) {
	assigned, err := Assigned(ctx, c)
	if err != nil {
		return nil, err
	}
	return assigned[0].Open(ctx)
}

// Open opens a device that Assigned returned.
func (i Info) Open(ctx context.Context) (*Device, error) {
	if i.found == (devices.Device{}) {
		return nil, errors.New("gpu: this Info did not come from Assigned")
	}
	connection, err := devices.Connect(ctx, i.found)
	if err != nil {
		return nil, fmt.Errorf("gpu: %w", err)
	}
	d := &Device{info: i, cl: connection, open: map[*resource]struct{}{}, pinned: map[*resource][]byte{}}
	d.resource = resource{device: d, what: "device", release: func() {
		for _, pinned := range d.spare {
			pinned.Release()
		}
		_ = d.cl.Queue.Finish() // PoCL crashes if the process exits while a kernel is being compiled
		d.cl.Close()
	}}
	return d, nil
}

// Info describes the device.
func (d *Device) Info() Info { return d.info }

// Wait returns once all queued kernels have run.
func (d *Device) Wait() error {
	if err := d.use(); err != nil {
		return err
	}
	defer d.done()
	return failure("Wait", d.cl.Queue.Finish())
}

// Close waits for queued kernels, and frees the device with all its buffers and programs.
// Calls that are under way finish first. Closing anything twice does no harm.
func (d *Device) Close() {
	d.close()
	d.mu.Lock()
	open := slices.Collect(maps.Keys(d.open))
	d.mu.Unlock()
	for _, r := range open {
		r.close()
	}
}
