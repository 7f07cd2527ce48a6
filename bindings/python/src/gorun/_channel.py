"""Calls on whole objects, in the protocol of docs/values.md."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

from gorun import _native
from gorun._native import ANY_SOURCE, ANY_TAG, PROC_NULL, Error, Status

if TYPE_CHECKING:
    from gorun._codecs import Codec
    from gorun._comm import Comm

T = TypeVar("T")

_EXCUSE = b"\xc1"  # starts no pickle and no MessagePack value; the reason follows it


class Channel:
    """A communicator's calls for objects of any size: `comm.objects` or `comm.values`.

    If a rank cannot encode its part of a collective, every rank that needed it raises Error, and the communicator
    stays usable. In a collective, the timeout is for each of its steps.
    """

    def __init__(self, comm: Comm, codec: Codec) -> None:
        self._comm = comm
        self._dumps, self._loads = codec

    def send(self, value: object, to: int, tag: int = 0, *, timeout: float | None = None) -> None:
        """Sends a value. For a large one it waits until the other rank receives."""
        _native.send(self._comm._handle, self._dumps(value), to, tag, timeout)

    def recv(self, source: int = ANY_SOURCE, tag: int = ANY_TAG, *, timeout: float | None = None) -> Any:
        """Returns the next value that matches, or None from NO_RANK."""
        encoded, status = _native.recv_bytes(self._comm._handle, source, tag, timeout)
        try:  # _decode, without the cost of a call
            return self._loads(encoded)
        except Exception as error:  # noqa: BLE001 - unpickling may raise anything
            return _undecodable(encoded, status.source, error)

    def recv_with_status(
        self, source: int = ANY_SOURCE, tag: int = ANY_TAG, *, timeout: float | None = None
    ) -> tuple[Any, Status]:
        """As recv, and also tells who sent it."""
        encoded, status = _native.recv_bytes(self._comm._handle, source, tag, timeout)
        return self._decode(encoded, status.source), status

    def sendrecv(self, value: object, to: int, source: int, tag: int = 0, *, timeout: float | None = None) -> Any:
        """A send and a receive that cannot block each other."""
        sending = self._comm.isend(self._dumps(value), to, tag)
        try:
            received = self.recv(source, tag, timeout=timeout)
            sending.wait(timeout)
        except (TimeoutError, KeyboardInterrupt):
            sending.cancel()
            raise
        return received

    def bcast(self, value: object, root: int = 0, *, timeout: float | None = None) -> Any:
        """Returns a copy of the root's value. Other ranks' is ignored."""
        encoded = self._encode(value) if self._comm.rank == root else b""
        return self._decode(_native.bcast_bytes(self._comm._handle, encoded, root, timeout), root)

    def scatter(self, values: Sequence[object] | None, root: int = 0, *, timeout: float | None = None) -> Any:
        """Returns this rank's element of the root's values. Other ranks' are ignored."""
        parts = self._encode_each(values) if self._comm.rank == root else []
        return self._decode(_native.exchange(self._comm._handle, _native.SCATTER, parts, root, timeout)[0], root)

    def gather(self, value: object, root: int = 0, *, timeout: float | None = None) -> list[Any] | None:
        """Returns every rank's value on the root, and None elsewhere."""
        own = self._encode(value)
        parts = _native.exchange(self._comm._handle, _native.GATHER, [own], root, timeout)
        _raise_excuse(own)
        return self._decode_each(parts) if parts else None

    def allgather(self, value: object, *, timeout: float | None = None) -> list[Any]:
        """Returns every rank's value."""
        parts = [self._encode(value)]
        return self._decode_each(_native.exchange(self._comm._handle, _native.ALLGATHER, parts, 0, timeout))

    def alltoall(self, values: Sequence[object], *, timeout: float | None = None) -> list[Any]:
        """Sends values[i] to rank i, and returns what each rank sent to this one."""
        parts = self._encode_each(values)
        return self._decode_each(_native.exchange(self._comm._handle, _native.ALLTOALL, parts, 0, timeout))

    def allreduce(self, value: T, merge: Callable[[T, T], T], *, timeout: float | None = None) -> T:
        """Merges all ranks' values in the order of their ranks. merge must be associative."""
        rank = self._comm.rank
        tree = _native.dup(self._comm._handle)
        try:
            merged = self._merge_subtree(tree, value, merge, timeout)
            if rank:
                _native.send(tree, merged, rank & (rank - 1), 0, timeout)
        finally:
            _native.close(tree)
        merged = _native.bcast_bytes(self._comm._handle, merged, 0, timeout)
        result: T = self._decode(merged, 0)
        return result

    def _merge_subtree(self, tree: int, value: T, merge: Callable[[T, T], T], timeout: float | None) -> bytes:
        rank, distance, excuse = self._comm.rank, 1, b""
        while not rank & distance and rank + distance < self._comm.size:
            right, _ = _native.recv_bytes(tree, rank + distance, 0, timeout)
            if not excuse:
                try:
                    value = merge(value, self._decode(right, rank + distance))
                except Exception as error:  # noqa: BLE001 - every rank raises it
                    excuse = right if right.startswith(_EXCUSE) else self._excuse(error)
            distance *= 2
        return excuse or self._encode(value)

    def _encode(self, value: object) -> bytes:
        try:
            return self._dumps(value)
        except Exception as error:  # noqa: BLE001 - the ranks that receive it raise it
            return self._excuse(error)

    def _encode_each(self, values: Sequence[object] | None) -> list[bytes]:
        size = self._comm.size
        try:
            if values is None or len(values) != size:
                raise ValueError(f"{size} ranks need {size} values, not {values if values is None else len(values)}")
            return [self._dumps(value) for value in values]
        except Exception as error:  # noqa: BLE001 - the ranks that receive it raise it
            return [self._excuse(error)] * size

    def _excuse(self, error: Exception) -> bytes:
        return _EXCUSE + f"rank {self._comm.rank}: {type(error).__name__}: {error}".encode(errors="replace")

    def _decode(self, encoded: bytes, sender: int) -> Any:
        try:
            return self._loads(encoded)
        except Exception as error:  # noqa: BLE001 - unpickling may raise anything
            return _undecodable(encoded, sender, error)

    def _decode_each(self, parts: list[bytes]) -> list[Any]:
        return [self._decode(part, sender) for sender, part in enumerate(parts)]


def _undecodable(encoded: bytes, sender: int, cause: Exception) -> Any:
    if sender == PROC_NULL:
        return None
    _raise_excuse(encoded)
    raise Error(f"cannot decode the {len(encoded)} bytes from rank {sender}: {cause!r}") from cause


def _raise_excuse(encoded: bytes) -> None:
    if encoded.startswith(_EXCUSE):
        raise Error(encoded[1:].decode(errors="replace")) from None
