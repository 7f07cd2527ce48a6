package opencl

import (
	"fmt"
	"strings"
	"unsafe"
)

// Status is the result of an OpenCL call.
type Status int32

// The results that callers tell apart.
const (
	AllocationFailure Status = -4
	OutOfHostMemory   Status = -6
	InvalidKernelName Status = -46
	InvalidBufferSize Status = -61
)

var statusNames = map[Status]string{
	-1:  "CL_DEVICE_NOT_FOUND",
	-2:  "CL_DEVICE_NOT_AVAILABLE",
	-3:  "CL_COMPILER_NOT_AVAILABLE",
	-4:  "CL_MEM_OBJECT_ALLOCATION_FAILURE",
	-5:  "CL_OUT_OF_RESOURCES",
	-6:  "CL_OUT_OF_HOST_MEMORY",
	-11: "CL_BUILD_PROGRAM_FAILURE",
	-12: "CL_MAP_FAILURE",
	-14: "CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST",
	-19: "CL_KERNEL_ARG_INFO_NOT_AVAILABLE",
	-30: "CL_INVALID_VALUE",
	-32: "CL_INVALID_PLATFORM",
	-33: "CL_INVALID_DEVICE",
	-34: "CL_INVALID_CONTEXT",
	-36: "CL_INVALID_COMMAND_QUEUE",
	-38: "CL_INVALID_MEM_OBJECT",
	-43: "CL_INVALID_BUILD_OPTIONS",
	-44: "CL_INVALID_PROGRAM",
	-45: "CL_INVALID_PROGRAM_EXECUTABLE",
	-46: "CL_INVALID_KERNEL_NAME",
	-48: "CL_INVALID_KERNEL",
	-49: "CL_INVALID_ARG_INDEX",
	-50: "CL_INVALID_ARG_VALUE",
	-51: "CL_INVALID_ARG_SIZE",
	-52: "CL_INVALID_KERNEL_ARGS",
	-53: "CL_INVALID_WORK_DIMENSION",
	-54: "CL_INVALID_WORK_GROUP_SIZE",
	-55: "CL_INVALID_WORK_ITEM_SIZE",
	-58: "CL_INVALID_EVENT",
	-59: "CL_INVALID_OPERATION",
	-61: "CL_INVALID_BUFFER_SIZE",
	-63: "CL_INVALID_GLOBAL_WORK_SIZE",
}

func (s Status) Error() string {
	if name, known := statusNames[s]; known {
		return name
	}
	return fmt.Sprintf("OpenCL status %d", int32(s))
}

func (s Status) err(call string) error {
	if s == 0 {
		return nil
	}
	return fmt.Errorf("%s: %w", call, s)
}

// list asks for the number of handles, and then for the handles. OpenCL reports none as an error.
func list[T any](get func(room uint32, into *T, count *uint32) Status) []T {
	var count uint32
	if get(0, nil, &count) != 0 || count == 0 {
		return nil
	}
	handles := make([]T, count)
	if get(count, &handles[0], nil) != 0 {
		return nil
	}
	return handles
}

// text returns a property that is a string, or "" if the driver does not know it.
func (get infoFunc) text(object uintptr, name uint32) string {
	var size uintptr
	if get(object, name, 0, nil, &size) != 0 || size == 0 {
		return ""
	}
	value := make([]byte, size)
	_ = get(object, name, size, unsafe.Pointer(&value[0]), nil)
	return strings.Trim(string(value), "\x00 \n")
}

// number returns a property that is a number, or 0 if the driver does not know it.
func number[T uint32 | uint64](get infoFunc, object uintptr, name uint32) T {
	var value T
	_ = get(object, name, unsafe.Sizeof(value), unsafe.Pointer(&value), nil)
	return value
}
