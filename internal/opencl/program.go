package opencl

import (
	"errors"
	"fmt"
	"unsafe"
)

// Handles of the driver's objects.
type (
	Program uintptr
	Kernel  uintptr
)

// Space is the memory that a kernel's parameter lives in or points to.
type Space uint32

// The values of Space.
const (
	Global Space = 0x119B + iota
	Local
	Constant
	Private
)

const (
	programBuildLog = 0x1183
	kernelArgCount  = 0x1191
	argumentSpace   = 0x1196
	argumentType    = 0x1198
	argumentName    = 0x119A
)

// Build compiles source for d. If that fails, log has the compiler's messages.
func (c Context) Build(d Device, source, options string) (program Program, log string, err error) {
	defer keepSignals()()
	var status Status
	text := unsafe.StringData(source + "\n\x00")
	if program = createProgram(c, 1, &text, nil, &status); status != 0 {
		return 0, "", status.err("clCreateProgramWithSource")
	}
	if status = buildProgram(program, 1, &d, options+" -cl-kernel-arg-info", 0, 0); status == 0 {
		return program, "", nil
	}
	defer program.Release()
	var info infoFunc = func(_ uintptr, name uint32, size uintptr, value unsafe.Pointer, needed *uintptr) Status {
		return getProgramBuildInfo(program, d, name, size, value, needed)
	}
	return 0, info.text(0, programBuildLog), status.err("clBuildProgram")
}

// Release drops the program once its kernels are gone.
func (p Program) Release() { releaseProgram(p) }

// NewKernel finds a kernel by its name.
func (p Program) NewKernel(name string) (Kernel, error) {
	var status Status
	kernel := createKernel(p, name, &status)
	return kernel, status.err("clCreateKernel")
}

// Release drops the kernel.
func (k Kernel) Release() { releaseKernel(k) }

// Parameter is one of a kernel's, as its source declares it.
type Parameter struct {
	Name  string
	Type  string // such as "float*" or "uint"
	Space Space
}

// Parameters lists the kernel's parameters.
func (k Kernel) Parameters() []Parameter {
	var info infoFunc = func(index uintptr, name uint32, size uintptr, value unsafe.Pointer, needed *uintptr) Status {
		return getKernelArgInfo(k, uint32(index), name, size, value, needed)
	}
	parameters := make([]Parameter, number[uint32](getKernelInfo, uintptr(k), kernelArgCount))
	for i := range parameters {
		parameters[i] = Parameter{
			Name:  info.text(uintptr(i), argumentName),
			Type:  info.text(uintptr(i), argumentType),
			Space: Space(number[uint32](info, uintptr(i), argumentSpace)),
		}
	}
	return parameters
}

// SetValue sets an argument to the size bytes at value, or with nil to that much local memory.
func (k Kernel) SetValue(index, size int, value unsafe.Pointer) error {
	return setKernelArg(k, uint32(index), size, value).err("clSetKernelArg")
}

// SetMemory sets an argument that is a pointer.
func (k Kernel) SetMemory(index int, m Memory) error {
	return k.SetValue(index, int(unsafe.Sizeof(m)), unsafe.Pointer(&m))
}

// Run queues a kernel. group is as long as items, or nil to let the driver choose.
func (q Queue) Run(k Kernel, items, group []int) error {
	status := enqueueNDRangeKernel(q, k, uint32(len(items)), nil, &items[0], unsafe.SliceData(group), 0, nil, nil)
	flush(q)
	return status.err("clEnqueueNDRangeKernel")
}

// Trial builds and runs a small kernel, and checks what it computes.
func (c Context) Trial(d Device, q Queue) error {
	const source = "kernel void trial(global uchar *out) { out[get_global_id(0)] = 'a' + get_global_id(0); }"
	const want = "abcdefgh"
	program, log, err := c.Build(d, source, "")
	if err != nil {
		return fmt.Errorf("%w %s", err, log)
	}
	defer program.Release()
	kernel, err := program.NewKernel("trial")
	if err != nil {
		return err
	}
	defer kernel.Release()
	out, err := c.NewMemory(len(want))
	if err != nil {
		return err
	}
	defer out.Release()
	if err := kernel.SetMemory(0, out); err != nil {
		return err
	}
	got := make([]byte, len(want))
	if err := errors.Join(q.Run(kernel, []int{len(want)}, nil), q.Read(got, out, 0)); err != nil {
		return err
	}
	if string(got) != want {
		return fmt.Errorf("it computed %q for %q", got, want)
	}
	return nil
}
