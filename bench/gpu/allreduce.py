"""Times mpi4py's Allreduce on CuPy arrays by way of pinned host memory, as main.go times gorun's."""

import time

import cupy  # type: ignore[import-not-found]
import cupyx  # type: ignore[import-not-found]
import numpy
from mpi4py import MPI  # type: ignore

WARM_UPS = 3


def measure(comm: MPI.Intracomm, size: int, repeats: int, in_place: bool) -> float:
    """Returns the median of the slowest rank's times, in seconds."""
    pattern = numpy.arange(size // 4) % 1021
    src = cupy.asarray((pattern + comm.rank).astype(numpy.float32))
    dst = cupy.zeros_like(src)
    own = cupyx.empty_pinned(src.shape, numpy.float32)
    total = own if in_place else cupyx.empty_pinned(src.shape, numpy.float32)
    stream = cupy.cuda.get_current_stream()
    times = numpy.zeros(WARM_UPS + repeats)
    for i in range(len(times)):
        comm.Barrier()
        start = time.perf_counter()
        src.get(out=own)
        comm.Allreduce(MPI.IN_PLACE if in_place else own, total)
        dst.set(total)
        stream.synchronize()
        times[i] = time.perf_counter() - start
    if not numpy.array_equal(dst.get(), pattern * comm.size + sum(range(comm.size))):
        raise SystemExit("wrong sums")
    comm.Allreduce(MPI.IN_PLACE, times, MPI.MAX)
    return float(numpy.median(times[WARM_UPS:]))


def main() -> None:
    comm = MPI.COMM_WORLD
    cupy.cuda.Device(comm.rank % cupy.cuda.runtime.getDeviceCount()).use()
    if comm.rank == 0:
        print("#", MPI.Get_library_version().split(",")[0], "and CuPy", cupy.__version__)
    for size, repeats in (1 << 20, 301), (64 << 20, 21):
        best = min(measure(comm, size, repeats, in_place) for in_place in (False, True))
        if comm.rank == 0:
            print(f"allreduce {size:9} bytes  rival {best * 1e6:10.1f} us")


if __name__ == "__main__":
    main()
