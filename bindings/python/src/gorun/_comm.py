"""Communicators, and their calls on arrays."""

from __future__ import annotations

import sys
from functools import cached_property
from typing import TYPE_CHECKING, Any, Final, Literal, NoReturn, Self

from gorun import _codecs, _native
from gorun._channel import Channel

if TYPE_CHECKING:
    from numpy.typing import ArrayLike as Source

    from gorun._native import Array

ANY_SOURCE: Final = _native.ANY_SOURCE
ANY_TAG: Final = _native.ANY_TAG
NO_RANK: Final = _native.PROC_NULL

Op = Literal["sum", "prod", "min", "max", "and", "or", "xor", "all", "any"]


class _Ops(dict[Op, int]):
    def __missing__(self, op: object) -> int:
        raise ValueError(f"op must be one of {', '.join(map(repr, self))}, not {op!r}")


_OPS = _Ops(
    {
        "sum": _native.SUM,
        "prod": _native.PROD,
        "min": _native.MIN,
        "max": _native.MAX,
        "and": _native.BAND,
        "or": _native.BOR,
        "xor": _native.BXOR,
        "all": _native.LAND,
        "any": _native.LOR,
    }
)


class Comm(_native.BaseComm):
    """A group of ranks with messages of its own.

    Its methods take C-contiguous arrays, or other buffers, and do not copy them. A collective fills `out` and returns
    it. Without `out` it returns a new NumPy array, and takes whatever NumPy can make one from; reducing a number gives
    a number. A call that waits for longer than `timeout` seconds raises TimeoutError.
    """

    rank: int
    size: int
    local_rank: int  # among the communicator's ranks on this host

    def __init__(self, handle: int, *, closable: bool = True) -> None:
        self._handle, self._closable = handle, closable
        self.rank, self.size, self.local_rank = _native.place(handle)

    def __repr__(self) -> str:
        return f"<gorun.Comm: rank {self.rank} of {self.size}>"

    def __reduce__(self) -> NoReturn:
        raise TypeError("a communicator belongs to its process, and cannot be pickled or copied")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @cached_property
    def objects(self) -> Channel:
        """The calls for any object that pickle can handle."""
        return Channel(self, _codecs.pickled())

    @cached_property
    def values(self) -> Channel:
        """The calls for MessagePack values, which Go and R ranks understand too."""
        return Channel(self, _codecs.message_pack())

    def dup(self) -> Comm:
        """Returns a communicator of the same ranks. All of them must call it."""
        return Comm(_native.dup(self._handle))

    def split(self, color: int | None, key: int = 0, *, timeout: float | None = None) -> Comm | None:
        """Returns a communicator of the ranks with the same color, ordered by key, or None for a color of None."""
        if color is not None and color < 0:
            raise ValueError(f"color must be None or at least 0, not {color}")
        handle = _native.split(self._handle, color, key, timeout)
        return None if handle is None else Comm(handle)

    def close(self) -> None:
        """Releases a communicator from `dup` or `split`, and does nothing to the world."""
        if self._closable and self._handle:
            handle, self._handle = self._handle, 0
            _native.close(handle)

    def abort(self, code: int = 1) -> NoReturn:
        """Ends the whole job at once, with an exit status."""
        sys.stdout.flush()
        _native.abort(self._handle, code)

    def allreduce(self, src: Source, op: Op = "sum", *, out: Array | None = None, timeout: float | None = None) -> Any:
        """Combines the ranks' arrays element by element. Every rank gets the same bits. out may be src."""
        if out is None:
            return self._reduce(_native.ALLREDUCE, src, op, 0, None, timeout)
        _native.reduce(self._handle, _native.ALLREDUCE, src, out, _OPS[op], 0, timeout)
        return out

    def reduce(
        self, src: Source, op: Op = "sum", root: int = 0, *, out: Array | None = None, timeout: float | None = None
    ) -> Any:
        """As allreduce, but only the root gets the result, and the others None."""
        if self.rank != root:
            _native.reduce(self._handle, _native.REDUCE, _array(src), ..., _OPS[op], root, timeout)
            return None
        return self._reduce(_native.REDUCE, src, op, root, out, timeout)

    def scan(self, src: Source, op: Op = "sum", *, out: Array | None = None, timeout: float | None = None) -> Any:
        """Combines the arrays of the ranks up to and including this one."""
        return self._reduce(_native.SCAN, src, op, 0, out, timeout)

    def exscan(self, src: Source, op: Op = "sum", *, out: Array | None = None, timeout: float | None = None) -> Any:
        """Combines the arrays of the ranks before this one. Rank 0 gets zeros, or its out as it was."""
        return self._reduce(_native.EXSCAN, src, op, 0, out, timeout)

    def _reduce(self, kind: int, src: Source, op: Op, root: int, out: Array | None, timeout: float | None) -> Any:
        if out is not None:
            _native.reduce(self._handle, kind, src, out, _OPS[op], root, timeout)
            return out
        src = _array(src)
        out = _empty(src.shape, src)
        if kind == _native.EXSCAN:
            out.fill(0)
        _native.reduce(self._handle, kind, src, out, _OPS[op], root, timeout)
        return out if out.ndim else out.item()

    def reduce_scatter(
        self, src: Source, op: Op = "sum", *, out: Array | None = None, timeout: float | None = None
    ) -> Array:
        """As allreduce, but each rank gets an equal part of the result's first axis."""
        if out is None:
            src = _array(src)
            if not src.ndim or len(src) % self.size:
                raise ValueError(f"cannot divide the first axis of shape {src.shape} among {self.size} ranks")
            out = _empty((len(src) // self.size, *src.shape[1:]), src)
        _native.reduce(self._handle, _native.REDUCE_SCATTER, src, out, _OPS[op], 0, timeout)
        return out

    def allgather(self, src: Source, *, out: Array | None = None, timeout: float | None = None) -> Array:
        """Stacks the ranks' arrays, which have one size, along a new first axis."""
        if out is None:
            src, out = self._stack_for(src)
        _native.move(self._handle, _native.ALLGATHER, src, out, 0, timeout)
        return out

    def gather(
        self, src: Source, root: int = 0, *, out: Array | None = None, timeout: float | None = None
    ) -> Array | None:
        """As allgather, but only the root gets the result."""
        if self.rank != root:
            src, out = _array(src), None
        elif out is None:
            src, out = self._stack_for(src)
        _native.move(self._handle, _native.GATHER, src, ... if out is None else out, root, timeout)
        return out

    def _stack_for(self, src: Source) -> tuple[Array, Array]:
        src = _array(src)
        return src, _empty((self.size, *src.shape), src)

    def scatter(self, src: Array | None, root: int = 0, *, out: Array, timeout: float | None = None) -> Array:
        """Gives each rank an equal part of the root's src. Other ranks' src is ignored."""
        _native.move(self._handle, _native.SCATTER, src if self.rank == root else ..., out, root, timeout)
        return out

    def alltoall(self, src: Source, *, out: Array | None = None, timeout: float | None = None) -> Array:
        """Sends part i of src to rank i, and returns the parts that came, in the order of their senders."""
        if out is None:
            src = _array(src)
            out = _empty(src.shape, src)
        _native.move(self._handle, _native.ALLTOALL, src, out, 0, timeout)
        return out


def _array(src: Source) -> Array:
    import numpy as np  # not at the top, since a program may never need it

    return np.asarray(memoryview(src) if isinstance(src, bytes) else src, order="C")


def _empty(shape: tuple[int, ...], like: Array) -> Array:
    import numpy as np

    return np.empty(shape, like.dtype)
