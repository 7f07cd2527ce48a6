#!/bin/bash
# A real OpenCL device on the CPU, and a second binding to check device numbers against.
set -euo pipefail
apt-get install -y --no-install-recommends ocl-icd-libopencl1 pocl-opencl-icd python3-pyopencl
