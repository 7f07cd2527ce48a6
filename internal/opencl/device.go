package opencl

// Handles of the driver's objects.
type (
	Platform uintptr
	Device   uintptr
	Context  uintptr
)

// Bits of Properties.Type.
const (
	TypeCPU         = 1 << 1
	TypeGPU         = 1 << 2
	TypeAccelerator = 1 << 3
	typeAll         = 0xFFFFFFFF
)

const (
	platformName        = 0x0902
	deviceType          = 0x1000
	deviceComputeUnits  = 0x1002
	deviceMaxAllocation = 0x1010
	deviceMemory        = 0x101F
	deviceLocalMemory   = 0x1023
	deviceName          = 0x102B
	deviceDoubleConfig  = 0x1032
)

// Platforms lists the platforms in the order that every other binding sees.
func Platforms() []Platform {
	defer keepSignals()()
	return list(getPlatformIDs)
}

// Name returns the platform's name.
func (p Platform) Name() string { return getPlatformInfo.text(uintptr(p), platformName) }

// Devices lists the platform's devices of every type.
func (p Platform) Devices() []Device {
	defer keepSignals()()
	return list(func(room uint32, into *Device, count *uint32) Status {
		return getDeviceIDs(p, typeAll, room, into, count)
	})
}

// Properties describe a device.
type Properties struct {
	Name                  string
	Type                  uint64
	ComputeUnits          int
	Memory, MaxAllocation int // in bytes
	Float64               bool
}

// Properties asks the driver about the device.
func (d Device) Properties() Properties {
	return Properties{
		Name:          getDeviceInfo.text(uintptr(d), deviceName),
		Type:          number[uint64](getDeviceInfo, uintptr(d), deviceType),
		ComputeUnits:  int(number[uint32](getDeviceInfo, uintptr(d), deviceComputeUnits)),
		Memory:        int(number[uint64](getDeviceInfo, uintptr(d), deviceMemory)),
		MaxAllocation: int(number[uint64](getDeviceInfo, uintptr(d), deviceMaxAllocation)),
		Float64:       number[uint64](getDeviceInfo, uintptr(d), deviceDoubleConfig) != 0,
	}
}

// LocalMemory returns the bytes that a work-group can share.
func (d Device) LocalMemory() int {
	return int(number[uint64](getDeviceInfo, uintptr(d), deviceLocalMemory))
}

// NewContext makes a context for this device alone.
func (d Device) NewContext() (Context, error) {
	defer keepSignals()()
	var status Status
	context := createContext(nil, 1, &d, 0, 0, &status)
	return context, status.err("clCreateContext")
}

// Release drops the context once its other objects are gone.
func (c Context) Release() { releaseContext(c) }
