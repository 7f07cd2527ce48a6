"""Runs a kernel through pyopencl on the device that the C library, whose path is the argument, names."""

import ctypes
import os
import sys

import numpy
import pyopencl  # type: ignore

mpi = ctypes.CDLL(sys.argv[1])
platform, index, name = (
    ctypes.c_int(),
    ctypes.c_int(),
    ctypes.create_string_buffer(4096),
)
mpi.MPI_Init(None, None)
mpi.MPIX_Get_device(0, ctypes.byref(platform), ctypes.byref(index), name)
device = pyopencl.get_platforms()[platform.value].get_devices()[index.value]
assert device.name == name.value.decode(), (device.name, name.value)

context = pyopencl.Context([device])
queue = pyopencl.CommandQueue(context)
squares = numpy.zeros(4, numpy.int32)
out = pyopencl.Buffer(context, pyopencl.mem_flags.WRITE_ONLY, squares.nbytes)
source = "kernel void square(global int *out) { int i = get_global_id(0); out[i] = i * i; }"
pyopencl.Program(context, source).build().square(queue, squares.shape, None, out)
pyopencl.enqueue_copy(queue, squares, out)
print(f"rank {os.environ['GORUN_RANK']} computes {squares} on {device.name}")
mpi.MPI_Finalize()
