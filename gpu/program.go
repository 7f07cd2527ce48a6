package gpu

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/gorun-mpi/gorun/internal/opencl"
)

// Program is OpenCL C that has been compiled for a device.
type Program struct {
	*resource
	handle opencl.Program
}

// Build compiles source, with compiler options such as "-DTILE=16". If the source is at fault
// the error is a *BuildError.
func (d *Device) Build(source string, options ...string) (*Program, error) {
	if err := d.use(); err != nil {
		return nil, err
	}
	defer d.done()
	handle, log, err := d.cl.Context.Build(d.cl.Device, source, strings.Join(options, " "))
	if err != nil {
		return nil, &BuildError{Device: d.info.Name, Log: log, Err: err}
	}
	return &Program{d.adopt("program", handle.Release), handle}, nil
}

// Close frees the program once its kernels are closed.
func (p *Program) Close() { p.close() }

// Kernel is one of a program's kernels.
type Kernel struct {
	*resource
	handle     opencl.Kernel
	name       string
	parameters []opencl.Parameter
	launching  sync.Mutex // the driver keeps one set of arguments
}

// Kernel finds a kernel by its name.
func (p *Program) Kernel(name string) (*Kernel, error) {
	if err := p.use(); err != nil {
		return nil, err
	}
	defer p.done()
	handle, err := p.handle.NewKernel(name)
	if errors.Is(err, opencl.InvalidKernelName) {
		return nil, wrongArgument("Kernel", "the program has no kernel %q", name)
	} else if err != nil {
		return nil, failure("Kernel "+name, err)
	}
	return &Kernel{resource: p.device.adopt("kernel", handle.Release), handle: handle, name: name, parameters: handle.Parameters()}, nil
}

// Close frees the kernel once its queued runs have ended.
func (k *Kernel) Close() { k.close() }

// Grid is the shape of a run, in one to three dimensions.
type Grid struct {
	Items []int // the global size
	Group []int // the size of a work-group, which divides Items; nil lets the driver choose
}

// Run queues the kernel for a number of work-items, and does not wait for it.
//
// There is one argument for each parameter: a *Buffer for a global or constant pointer, Local for
// a local one, and otherwise a value of the matching type, such as float32 for float and
// [4]float32 for float4. An int serves any integer parameter that it fits.
func (k *Kernel) Run(items int, arguments ...any) error {
	return k.RunGrid(Grid{Items: []int{items}}, arguments...)
}

// RunGrid is Run for any grid.
func (k *Kernel) RunGrid(grid Grid, arguments ...any) error {
	call := "kernel " + k.name
	if !grid.valid() {
		return wrongArgument(call, "the grid %+v needs 1 to 3 dimensions, and groups that divide its items", grid)
	}
	if len(arguments) != len(k.parameters) {
		return wrongArgument(call, "it takes %d arguments, not %d", len(k.parameters), len(arguments))
	}
	if err := k.use(); err != nil {
		return err
	}
	defer k.done()
	k.launching.Lock()
	defer k.launching.Unlock()
	shared := 0
	for i, argument := range arguments {
		// PoCL aborts when it runs out.
		if bytes, isLocal := argument.(Local); isLocal {
			room := k.device.cl.Device.LocalMemory()
			if shared += min(int(bytes), room+1); shared > room {
				return fmt.Errorf("gpu: %s: %w: a work-group has %d bytes of local memory", call, ErrNoMemory, room)
			}
		}
		if b, isBuffer := argument.(anyBuffer); isBuffer && b.bytes().resource != nil {
			if err := b.bytes().use(); err != nil {
				return fmt.Errorf("%w (argument %d of %s)", err, i+1, call)
			}
			defer b.bytes().done()
		}
		if err := k.set(i, argument); err != nil {
			p := k.parameters[i]
			return wrongArgument(call, "number %d (%s %s): %v", i+1, p.Type, p.Name, err)
		}
	}
	if slices.Contains(grid.Items, 0) {
		return nil
	}
	return failure(call, k.device.cl.Queue.Run(k.handle, grid.Items, grid.Group))
}

func (g Grid) valid() bool {
	if len(g.Items) < 1 || len(g.Items) > 3 || g.Group != nil && len(g.Group) != len(g.Items) {
		return false
	}
	for i, items := range g.Items {
		if items < 0 || g.Group != nil && (g.Group[i] < 1 || items%g.Group[i] != 0) {
			return false
		}
	}
	return true
}
