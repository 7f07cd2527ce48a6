package gpu

import (
	"errors"
	"fmt"

	"github.com/gorun-mpi/gorun/internal/devices"
	"github.com/gorun-mpi/gorun/internal/opencl"
)

// Why Open or Assigned failed, for errors.Is. The error's text has the details and the remedy.
// A host can have several of these faults at once.
var (
	ErrNoLoader     error = devices.NoLoader     // libOpenCL is missing
	ErrNoVendor     error = devices.NoVendor     // no vendor file names a driver
	ErrBadLibrary   error = devices.BadLibrary   // a vendor file names a library that will not load
	ErrNoAccess     error = devices.NoAccess     // this user may not open the device node
	ErrNeedsDisplay error = devices.NeedsDisplay // the driver wants an X server
	ErrBrokenDriver error = devices.BrokenDriver // it crashed, hung or failed the trial kernel
	ErrNoDevice     error = devices.NoDevice     // the drivers work, but no device is there or allowed
)

// Why other calls failed, for errors.Is.
var (
	ErrArgument = errors.New("wrong argument")
	ErrNoMemory = errors.New("not enough memory")
	ErrClosed   = errors.New("closed")
)

// BuildError is the error for a program that does not compile.
type BuildError struct {
	Device string
	Log    string // the compiler's messages
	Err    error
}

// Error includes the log.
func (e *BuildError) Error() string {
	return fmt.Sprintf("gpu: the program does not build for %s (%v):\n%s", e.Device, e.Err, e.Log)
}

// Unwrap returns the driver's error.
func (e *BuildError) Unwrap() error { return e.Err }

// failure adds the call to an error of the driver's, which may be nil.
func failure(call string, err error) error {
	status, _ := errors.AsType[opencl.Status](err)
	switch {
	case err == nil:
		return nil
	case status == opencl.AllocationFailure || status == opencl.InvalidBufferSize || status == opencl.OutOfHostMemory:
		return fmt.Errorf("gpu: %s: %w (%w)", call, ErrNoMemory, err)
	}
	return fmt.Errorf("gpu: %s: %w", call, err)
}

func wrongArgument(call, format string, values ...any) error {
	return fmt.Errorf("gpu: %s: %w: %s", call, ErrArgument, fmt.Sprintf(format, values...))
}
