// Package devices finds a host's OpenCL devices, says why there are none, and shares them among
// ranks. It is not part of the public API.
//
// Drivers crash and hang, so they are first loaded in a child process. The child is the running
// program itself, which this package takes over while it is being initialised.
package devices

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Kind is a class of device.
type Kind string

// The kinds of device.
const (
	GPU         Kind = "GPU"
	Accelerator Kind = "accelerator"
	CPU         Kind = "CPU"
)

// Device is an OpenCL device, as a process with a certain environment sees it.
type Device struct {
	Name          string
	Kind          Kind
	Platform      string
	PlatformIndex int // in the list from clGetPlatformIDs
	Index         int // in the platform's list from clGetDeviceIDs, of all types
	ComputeUnits  int
	Memory        int // in bytes
	MaxAllocation int // the bytes of the largest buffer
	Float64       bool
}

// String gives the name, the kind, and the numbers that an allow-list takes.
func (d Device) String() string {
	return fmt.Sprintf("%s (%s %d:%d, %.1f GiB)", d.Name, d.Kind, d.PlatformIndex, d.Index, float64(d.Memory)/(1<<30))
}

// Cause is a class of Problem, for errors.Is.
type Cause string

// The causes.
const (
	NoLoader     Cause = "no OpenCL loader"
	NoVendor     Cause = "no OpenCL vendor file"
	BadLibrary   Cause = "an OpenCL driver will not load"
	NoAccess     Cause = "no access to the GPU's device node"
	NeedsDisplay Cause = "an OpenCL driver wants a display"
	BrokenDriver Cause = "an OpenCL driver is broken"
	NoDevice     Cause = "no OpenCL device"
)

func (c Cause) Error() string { return string(c) }

// Problem is something that keeps a device from being used.
type Problem struct {
	Cause  Cause
	Detail string
	Remedy string
}

func (p Problem) Error() string { return fmt.Sprintf("%s: %s; %s", p.Cause, p.Detail, p.Remedy) }

func (p Problem) Unwrap() error { return p.Cause }

// Inventory is what a host offers. If it has no device it has a problem, and it may have both.
// It is plain data, which travels as MessagePack or JSON.
type Inventory struct {
	Devices  []Device // those that the restrictions allow
	Problems []Problem

	Isolation []string          // NAME=VALUE, which keep the loader away from a broken driver
	Masks     map[string]string // the vendors' restriction variables that were set
}

// Err joins the problems.
func (inv Inventory) Err() error {
	problems := make([]error, len(inv.Problems))
	for i, problem := range inv.Problems {
		problems[i] = problem
	}
	return errors.Join(problems...)
}

// Lines is the inventory as `gorun doctor` shows it.
func (inv Inventory) Lines() []string {
	var lines []string
	for _, device := range inv.Devices {
		lines = append(lines, fmt.Sprintf("%v on %s", device, device.Platform))
	}
	for _, problem := range inv.Problems {
		lines = append(lines, fmt.Sprintf("%s: %s", problem.Cause, problem.Detail), "  remedy: "+problem.Remedy)
	}
	return lines
}

// String is the inventory on one line: its devices, or else why there are none.
func (inv Inventory) String() string {
	var parts []string
	for _, device := range inv.Devices {
		parts = append(parts, device.String())
	}
	for _, problem := range inv.Problems {
		parts = append(parts, fmt.Sprintf("%s (%s)", problem.Cause, problem.Detail))
	}
	return strings.Join(parts, ", ")
}

// ofKind returns the devices of the given kinds, in that order.
func (inv Inventory) ofKind(kinds ...Kind) []Device {
	var found []Device
	for _, kind := range kinds {
		found = append(found, slices.DeleteFunc(slices.Clone(inv.Devices), func(d Device) bool { return d.Kind != kind })...)
	}
	return found
}

// fast returns the devices that are not just the host's processors.
func (inv Inventory) fast() []Device { return inv.ofKind(GPU, Accelerator) }
