"""Runs tasks on an mpi4py.futures pool, whose workers are spawned unless they were started with it."""

import math

from mpi4py.futures import MPIPoolExecutor

if __name__ == "__main__":
    with MPIPoolExecutor(max_workers=2) as pool:
        assert list(pool.map(math.factorial, range(20))) == [math.factorial(n) for n in range(20)]
        assert isinstance(pool.submit(math.sqrt, -1).exception(), ValueError)
    print("ok")
