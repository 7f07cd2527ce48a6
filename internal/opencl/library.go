// Package opencl calls the OpenCL loader, which it loads at run time so that one binary starts
// on hosts with and without it. It is not part of the public API.
//
// Only Load and InspectDriver may be called before Load has succeeded.
package opencl

import (
	"cmp"
	"fmt"
	"os"
	"runtime"
	"sync"
	"unsafe"
)

// LoaderVariable names a loader to use in place of the system's.
const LoaderVariable = "GORUN_OPENCL_LIBRARY"

// infoFunc is the shape of the clGet...Info functions.
type infoFunc func(object uintptr, name uint32, size uintptr, value unsafe.Pointer, needed *uintptr) Status

// transferFunc is the shape of clEnqueueReadBuffer and clEnqueueWriteBuffer.
type transferFunc func(q Queue, m Memory, blocking uint32, offset, size int, host *byte, waits uint32, waitFor, done *Event) Status

// The functions of OpenCL 1.2 that gorun uses. Go's int stands for size_t. Results that nobody could act on
// are left out.
var (
	getPlatformIDs       func(room uint32, platforms *Platform, count *uint32) Status
	getPlatformInfo      infoFunc
	getDeviceIDs         func(p Platform, types uint64, room uint32, devices *Device, count *uint32) Status
	getDeviceInfo        infoFunc
	createContext        func(properties *uintptr, count uint32, devices *Device, notify, data uintptr, status *Status) Context
	createCommandQueue   func(c Context, d Device, properties uint64, status *Status) Queue
	createBuffer         func(c Context, flags uint64, size int, host *byte, status *Status) Memory
	createProgram        func(c Context, count uint32, sources **byte, lengths *int, status *Status) Program
	buildProgram         func(p Program, count uint32, devices *Device, options string, notify, data uintptr) Status
	getProgramBuildInfo  func(p Program, d Device, name uint32, size uintptr, value unsafe.Pointer, needed *uintptr) Status
	createKernel         func(p Program, name string, status *Status) Kernel
	getKernelInfo        infoFunc
	getKernelArgInfo     func(k Kernel, index, name uint32, size uintptr, value unsafe.Pointer, needed *uintptr) Status
	setKernelArg         func(k Kernel, index uint32, size int, value unsafe.Pointer) Status
	enqueueNDRangeKernel func(q Queue, k Kernel, dimensions uint32, offset, global, local *int, waits uint32, waitFor, done *Event) Status
	enqueueReadBuffer    transferFunc
	enqueueWriteBuffer   transferFunc
	enqueueFillBuffer    func(q Queue, m Memory, pattern *byte, width, offset, size int, waits uint32, waitFor, done *Event) Status
	enqueueMapBuffer     func(q Queue, m Memory, blocking uint32, flags uint64, offset, size int, waits uint32, waitFor, done *Event, status *Status) *byte
	enqueueUnmap         func(q Queue, m Memory, host *byte, waits uint32, waitFor, done *Event)
	waitForEvents        func(count uint32, events *Event) Status
	finish               func(Queue) Status
	flush                func(Queue)
	releaseContext       func(Context)
	releaseCommandQueue  func(Queue)
	releaseMemObject     func(Memory)
	releaseProgram       func(Program)
	releaseKernel        func(Kernel)
	releaseEvent         func(Event)
)

// Load loads the loader, once. The drivers follow at the first call of Platforms.
func Load() error { return loadOnce() }

var loadOnce = sync.OnceValue(func() error {
	name := "libOpenCL.so.1"
	if runtime.GOOS == "darwin" {
		name = "/System/Library/Frameworks/OpenCL.framework/OpenCL"
	}
	loader, err := openLibrary(cmp.Or(os.Getenv(LoaderVariable), name))
	if err != nil {
		return err
	}
	for symbol, function := range map[string]any{
		"clGetPlatformIDs":          &getPlatformIDs,
		"clGetPlatformInfo":         &getPlatformInfo,
		"clGetDeviceIDs":            &getDeviceIDs,
		"clGetDeviceInfo":           &getDeviceInfo,
		"clCreateContext":           &createContext,
		"clCreateCommandQueue":      &createCommandQueue,
		"clCreateBuffer":            &createBuffer,
		"clCreateProgramWithSource": &createProgram,
		"clBuildProgram":            &buildProgram,
		"clGetProgramBuildInfo":     &getProgramBuildInfo,
		"clCreateKernel":            &createKernel,
		"clGetKernelInfo":           &getKernelInfo,
		"clGetKernelArgInfo":        &getKernelArgInfo,
		"clSetKernelArg":            &setKernelArg,
		"clEnqueueNDRangeKernel":    &enqueueNDRangeKernel,
		"clEnqueueReadBuffer":       &enqueueReadBuffer,
		"clEnqueueWriteBuffer":      &enqueueWriteBuffer,
		"clEnqueueFillBuffer":       &enqueueFillBuffer,
		"clEnqueueMapBuffer":        &enqueueMapBuffer,
		"clEnqueueUnmapMemObject":   &enqueueUnmap,
		"clWaitForEvents":           &waitForEvents,
		"clFlush":                   &flush,
		"clFinish":                  &finish,
		"clReleaseContext":          &releaseContext,
		"clReleaseCommandQueue":     &releaseCommandQueue,
		"clReleaseMemObject":        &releaseMemObject,
		"clReleaseProgram":          &releaseProgram,
		"clReleaseKernel":           &releaseKernel,
		"clReleaseEvent":            &releaseEvent,
	} {
		address := loader.find(symbol)
		if address == 0 {
			return fmt.Errorf("the loader lacks %s, which OpenCL 1.2 has", symbol)
		}
		bind(function, address)
	}
	return nil
})

// Driver is what a vendor's library says when it is asked without the loader.
type Driver struct {
	Platforms []Platform // the same handles as the loader gives
	UsesX11   bool
}

// InspectDriver loads a vendor's library as the loader does, but tells why that fails.
func InspectDriver(name string) (Driver, error) {
	defer keepSignals()()
	vendor, err := openLibrary(name)
	if err != nil {
		return Driver{}, err
	}
	const entry = "clIcdGetPlatformIDsKHR"
	address := vendor.find(entry)
	if lookup := vendor.find("clGetExtensionFunctionAddress"); address == 0 && lookup != 0 {
		var extension func(name string) uintptr
		bind(&extension, lookup)
		address = extension(entry)
	}
	if address == 0 {
		return Driver{}, fmt.Errorf("%s: not an OpenCL driver, since it lacks %s", name, entry)
	}
	var platforms func(uint32, *Platform, *uint32) Status
	bind(&platforms, address)
	return Driver{Platforms: list(platforms), UsesX11: vendor.find("XOpenDisplay") != 0}, nil
}
