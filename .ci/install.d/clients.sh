#!/bin/bash
# The programs that must run unmodified on the C library, and the headers that its constants must match.
set -euo pipefail
apt-get install -y --no-install-recommends \
	make g++ gfortran cmake pkg-config libopenmpi-dev openmpi-bin libmpich-dev \
	python3-mpi4py r-cran-rmpi r-cran-snow hpcc lammps netpipe-openmpi netpipe-mpich2
for mpi in openmpi mpich; do
	prefix=$HOME/.cache/gorun/conda/$mpi
	[ -x "$prefix/bin/python" ] || micromamba create -yq -p "$prefix" -c conda-forge "$mpi=5" mpi4py numpy python=3.12
done
