#!/bin/bash
# The NEON kernels are tested under emulation, and long double against the C compiler.
set -euo pipefail
apt-get install -y --no-install-recommends qemu-user gcc libc6-dev
