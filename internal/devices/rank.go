package devices

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strconv"
	"sync"

	"github.com/gorun-mpi/gorun/internal/environ"
	"github.com/gorun-mpi/gorun/internal/opencl"
)

// here is this process's inventory, once a call has got one.
var here struct {
	sync.Mutex
	inventory *Inventory
	tried     map[Device]bool
}

// Own returns the devices of the rank that has this local rank: at least one, or else an error.
// It loads no driver into this process, but sets the variables with which another binding
// numbers the devices in the same way and stays clear of a broken driver. The warnings may
// explain why the devices are not better ones.
func Own(ctx context.Context, localRank int) (own []Device, warnings []Problem, err error) {
	count, err := strconv.Atoi(cmp.Or(os.Getenv(countVariable), "1"))
	if err != nil || count < 0 {
		return nil, nil, fmt.Errorf("%s=%q is not a number of devices", countVariable, os.Getenv(countVariable))
	}
	if count == 0 {
		return nil, nil, Problem{NoDevice, "this rank was started with --gpus-per-rank 0", "give it more"}
	}
	here.Lock()
	defer here.Unlock()
	if here.inventory == nil {
		inv := Discover(ctx, os.Environ())
		if ctx.Err() != nil {
			return nil, nil, context.Cause(ctx)
		}
		if err := environ.Apply(slices.Concat(inv.Isolation, privateCache(os.Environ()))); err != nil {
			return nil, nil, err
		}
		here.inventory, here.tried = &inv, map[Device]bool{}
	}
	if len(here.inventory.Devices) == 0 {
		return nil, nil, here.inventory.Err()
	}
	return here.inventory.inTurn(localRank, count), here.inventory.Problems, nil
}

// inTurn deals the devices to a host's ranks, and starts again when they run out. A CPU device
// would hold back the ranks that have a GPU, so it is dealt only where there is nothing else.
func (inv Inventory) inTurn(localRank, count int) []Device {
	deck := inv.fast()
	if len(deck) == 0 {
		deck = inv.Devices
	}
	own := make([]Device, min(count, len(deck)))
	for i := range own {
		own[i] = deck[(localRank*len(own)+i)%len(deck)]
	}
	return own
}

// Connection is a device that has run a trial kernel in this process.
type Connection struct {
	Device  opencl.Device
	Context opencl.Context
	Queue   opencl.Queue
}

// Connect opens a device that Own returned, once it has run the trial kernel in a child.
func Connect(ctx context.Context, device Device) (Connection, error) {
	here.Lock()
	defer here.Unlock()
	if !here.tried[device] {
		problems := try(ctx, device, os.Environ())
		if ctx.Err() != nil {
			return Connection{}, context.Cause(ctx)
		}
		if len(problems) > 0 {
			return Connection{}, problems[0]
		}
		here.tried[device] = true
	}
	return connect(device)
}

func connect(device Device) (c Connection, err error) {
	if c.Device, err = handle(device); err != nil {
		return Connection{}, failedTrial(device, err)
	}
	if c.Context, err = c.Device.NewContext(); err != nil {
		return Connection{}, failedTrial(device, err)
	}
	if c.Queue, err = c.Context.NewQueue(c.Device); err != nil {
		c.Context.Release()
		return Connection{}, failedTrial(device, err)
	}
	if err = c.Context.Trial(c.Device, c.Queue); err != nil {
		c.Close()
		return Connection{}, failedTrial(device, err)
	}
	return c, nil
}

func handle(device Device) (opencl.Device, error) {
	if err := opencl.Load(); err != nil {
		return 0, err
	}
	if platforms := opencl.Platforms(); device.PlatformIndex < len(platforms) {
		all := platforms[device.PlatformIndex].Devices()
		if device.Index < len(all) && all[device.Index].Properties().Name == device.Name {
			return all[device.Index], nil
		}
	}
	return 0, fmt.Errorf("it is no longer device %d:%d", device.PlatformIndex, device.Index)
}

// Close releases the queue and the context.
func (c Connection) Close() {
	c.Queue.Release()
	c.Context.Release()
}
