package devices

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
)

const driverRemedy = "reinstall the driver so that it matches its kernel module; `clinfo` should then work"

// Discover lists the devices that a process with the environment env may use.
func Discover(ctx context.Context, env []string) Inventory {
	inv, err := ask(ctx, question{}, env)
	switch {
	case errors.Is(err, errNoChild) || ctx.Err() != nil:
		return Inventory{Problems: []Problem{{NoDevice, fmt.Sprint(errors.Join(err, ctx.Err())), "OpenCL was not asked"}}}
	case err != nil:
		inv = discoverApart(ctx, env, err)
	}
	inv.restrict(env)
	return inv
}

// discoverApart asks each driver alone, after they failed together. It names those at fault, and
// keeps the best of the others.
func discoverApart(ctx context.Context, env []string, together error) Inventory {
	drivers, _ := vendors(env)
	drivers = slices.DeleteFunc(drivers, func(v vendor) bool { return v.err != nil })
	found, failures := make([]Inventory, len(drivers)), make([]error, len(drivers))
	if len(drivers) == 1 {
		failures[0] = together
	} else {
		var probes sync.WaitGroup
		for i, driver := range drivers {
			probes.Go(func() { found[i], failures[i] = ask(ctx, question{}, slices.Concat(env, driver.alone())) })
		}
		probes.Wait()
	}

	var best Inventory
	for i, driver := range drivers {
		if len(found[i].fast()) > len(best.fast()) || len(best.Devices) == 0 && len(found[i].Devices) > 0 {
			best.Devices, best.Isolation = found[i].Devices, driver.alone()
		}
		if failures[i] != nil {
			detail := fmt.Sprintf("%s, named in %s, %v", driver.library, driver.source, failures[i])
			best.Problems = append(best.Problems, Problem{BrokenDriver, detail, driverRemedy})
		}
	}
	if len(best.Problems) == 0 {
		best.Problems = []Problem{{BrokenDriver, "listing the devices " + together.Error(), driverRemedy}}
	}
	return best
}

// Examine is Discover for `gorun doctor`: it also runs a trial kernel on each device.
func Examine(ctx context.Context, env []string) Inventory {
	inv := Discover(ctx, env)
	for _, device := range inv.Devices {
		inv.Problems = append(inv.Problems, try(ctx, device, slices.Concat(env, inv.Isolation))...)
	}
	return inv
}

// try runs the trial kernel in a child.
func try(ctx context.Context, device Device, env []string) []Problem {
	verdict, err := ask(ctx, question{Try: &device}, env)
	if err != nil {
		return []Problem{failedTrial(device, err)}
	}
	return verdict.Problems
}

func failedTrial(device Device, err error) Problem {
	return Problem{BrokenDriver, fmt.Sprintf("a trial kernel on %s: %v", device.Name, err),
		"check that no other job holds the device or fills its memory, or " + driverRemedy}
}
