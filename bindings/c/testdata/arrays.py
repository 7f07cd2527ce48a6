"""Uses mpi4py's buffers, objects, user operators and threads, and forks."""

import multiprocessing
import os
import subprocess
import sys
from array import array
from concurrent.futures import ThreadPoolExecutor

from mpi4py import MPI

world = MPI.COMM_WORLD
rank, size = world.rank, world.size
assert MPI.Get_library_version().startswith("gorun")
assert size == int(os.environ["GORUN_SIZE"])

values = array("d", [rank] * 100_000)
world.Allreduce(MPI.IN_PLACE, values)
assert set(values) == {sum(range(size))}
assert world.allgather({"rank": rank}) == [{"rank": r} for r in range(size)]


def multiply(left: memoryview, right: memoryview, _: MPI.Datatype) -> None:
    memoryview(right).cast("d")[0] *= memoryview(left).cast("d")[0]


product = array("d", [2])
world.Iallreduce(MPI.IN_PLACE, product, MPI.Op.Create(multiply, commute=True)).Wait()
assert product[0] == 2**size


def pass_on(tag: int) -> object:
    return world.sendrecv(tag, (rank + 1) % size, tag, source=(rank - 1) % size, recvtag=tag)


with ThreadPoolExecutor(4) as threads:
    assert list(threads.map(pass_on, range(4))) == [0, 1, 2, 3]

try:
    world.send(None, size)
except MPI.Exception as error:
    assert error.Get_error_class() == MPI.ERR_RANK and "no such rank" in str(error)
else:
    sys.exit("a send to no rank succeeded")

with multiprocessing.get_context("fork").Pool(2) as pool:
    assert pool.map(abs, [-1, -2]) == [1, 2]
child = [sys.executable, "-c", "from mpi4py import MPI; print(MPI.COMM_WORLD.size)"]
assert rank != 0 or subprocess.check_output(child) == b"1\n"

world.Barrier()
if rank == 0:
    print("ok")
