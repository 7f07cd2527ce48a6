"""The common cases of gorun-bench in Python, with the same method and the same output."""

from __future__ import annotations

import argparse
import importlib
import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Step = Callable[[], object]
BATCHES = 7


class Trial:
    """One rank's buffers for a case. Each has a row for each rank, or a single row."""

    def __init__(self, name: str, length: int, rank: int, size: int) -> None:
        self.name, self.rank, self.size = name, rank, size
        self.left, self.right = (rank - 1) % size, (rank + 1) % size
        self.source = np.empty((size if name == "alltoall" else 1, length))
        self.result = np.zeros((size if name in ("bcast", "allgather", "alltoall") else 1, length))
        self.source[:] = self.inputs(rank, salt=0)

    def inputs(self, rank: int, salt: int) -> Array:
        return (rank + 1.0 + (np.arange(self.source.size) + salt) % 251).reshape(self.source.shape)

    def bcast_turns(self) -> list[tuple[int, Array]]:
        return [(root, self.source[0] if root == self.rank else row) for root, row in enumerate(self.result)]

    def pingpong(self, send: Callable[[Array, int], object], receive: Callable[[Array, int], object]) -> Step:
        source, result = self.source, self.result

        def serve() -> None:
            send(source, 1)
            receive(result, 1)

        def answer() -> None:
            receive(result, 0)
            send(result, 0)

        return {0: serve, 1: answer}.get(self.rank, lambda: None)

    def verify(self, step: Step) -> None:
        self.source[:], self.result[:] = self.inputs(self.rank, salt=1), 0
        step()
        first, ranks = self.inputs(0, salt=1), np.arange(self.size, dtype=np.float64)[:, None]
        wanted: dict[str, Callable[[], Array]] = {
            "pingpong": lambda: first * (self.rank < 2),
            "halo": lambda: first + self.left,
            "bcast": lambda: (first + ranks) * (ranks != self.rank),
            "allreduce": lambda: self.size * first + ranks.sum(),
            "allgather": lambda: first + ranks,
            "alltoall": lambda: first[self.rank] + ranks,
        }
        if not np.array_equal(self.result, wanted[self.name]()):
            sys.exit(f"{self.name}: rank {self.rank} has a wrong result")


def mpi4py_steps(world: Any, t: Trial) -> dict[str, Step]:
    source, result, turns, left, right = t.source, t.result, t.bcast_turns(), t.left, t.right
    return {
        "pingpong": t.pingpong(world.Send, world.Recv),
        "halo": lambda: world.Sendrecv(source, right, 0, result, left),
        "bcast": lambda: [world.Bcast(block, root) for root, block in turns],
        "allreduce": lambda: world.Allreduce(source, result),
        "allgather": lambda: world.Allgather(source, result),
        "alltoall": lambda: world.Alltoall(source, result),
    }


def pickle_steps(world: Any, t: Trial) -> dict[str, Step]:
    """The receiver allocates, so these also copy what arrives to where the check looks."""
    source, result, turns = t.source, t.result, t.bcast_turns()

    def bcast() -> None:
        for root, block in turns:
            got = world.bcast(block if root == t.rank else None, root)
            if root != t.rank:
                block[:] = got

    def keep(blocks: list[Array]) -> None:
        for row, block in zip(result, blocks, strict=True):
            row[:] = block

    return {
        "pingpong": t.pingpong(world.send, lambda into, rank: np.copyto(into, world.recv(source=rank))),
        "bcast": bcast,
        "allreduce": lambda: keep([world.allreduce(source[0])]),
        "allgather": lambda: keep(world.allgather(source[0])),
        "alltoall": lambda: keep(world.alltoall(source)),
    }


def gorun_steps(world: Any, t: Trial) -> dict[str, Step]:
    source, result, turns, left, right = t.source, t.result, t.bcast_turns(), t.left, t.right
    return {
        "pingpong": t.pingpong(world.send, world.recv),
        "halo": lambda: world.sendrecv(source, right, result, left),
        "bcast": lambda: [world.bcast(block, root) for root, block in turns],
        "allreduce": lambda: world.allreduce(source, out=result),
        "allgather": lambda: world.allgather(source, out=result),
        "alltoall": lambda: world.alltoall(source, out=result),
    }


def microseconds(world: Any, rewritten: Array, step: Step, batch: float) -> float:
    objects = getattr(world, "objects", world)  # gorun keeps its pickling calls there

    def run(steps: int) -> float:
        world.barrier()
        start = time.perf_counter()
        for _ in range(steps):
            np.add(rewritten, 1, out=rewritten)
            step()
        return float(max(objects.allgather(time.perf_counter() - start)))

    steps = 1
    run(steps)
    while True:
        if run(steps) >= batch / 2:
            median = statistics.median(run(steps) for _ in range(BATCHES))
            if median >= batch / 8:  # or else a stall made too few steps look enough
                return median / steps * 1e6
        steps *= 2


def main() -> None:
    apis = {"mpi4py": mpi4py_steps, "pickle": pickle_steps, "gorun": gorun_steps}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--api", choices=apis, default="mpi4py")
    parser.add_argument("--batch", type=float, default=0.04, metavar="SECONDS")
    parser.add_argument("cases", nargs="*", metavar="CASE:BYTES")
    options = parser.parse_args()
    if options.api == "gorun":
        world = importlib.import_module("gorun").world()
    else:
        world = importlib.import_module("mpi4py.MPI").COMM_WORLD

    for case in options.cases:
        name, length = case.split(":")
        t = Trial(name, int(length) // 8, world.rank, world.size)
        step = apis[options.api](world, t)[name]
        rewritten = t.source.reshape(-1)[::8][: 0 if name == "pingpong" and t.rank > 0 else None]
        figure = microseconds(world, rewritten, step, options.batch)
        t.verify(step)
        if t.rank == 0:
            operations = {"pingpong": 2, "bcast": t.size}.get(name, 1)
            print(f"{name} {t.size} {length} {figure / operations:.4f}", flush=True)


if __name__ == "__main__":
    main()
