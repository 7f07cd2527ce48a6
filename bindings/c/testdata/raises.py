"""Rank 1 raises while the others are outside MPI, where nothing but the launcher can end them."""

import time

from mpi4py import MPI

if MPI.COMM_WORLD.rank == 1:
    raise ValueError("bad input")
time.sleep(600)
