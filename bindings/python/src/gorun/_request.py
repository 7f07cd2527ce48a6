"""Sends and receives that are under way."""

from __future__ import annotations

import time
from collections.abc import Iterable, Sequence

from gorun import _native
from gorun._native import Error, Status


class Request:
    """A send or receive under way. It keeps its buffer alive, even if the program drops it."""

    __slots__ = ("_pending", "_result")

    def __init__(self, pending: _native.Pending) -> None:
        self._pending: _native.Pending | None = pending
        self._result: Status | Exception | None = None  # None once it has finished means cancelled

    def wait(self, timeout: float | None = None) -> Status:
        """Returns the status, or raises the request's error. After a TimeoutError the request goes on."""
        if self._pending is not None:
            wait_any((self,), timeout)
        if isinstance(self._result, Status):
            return self._result
        raise self._result or Error("the request was cancelled")

    def done(self) -> bool:
        """Makes some progress, and tells whether `wait` would return at once."""
        return _first_finished((self,), 0) is not None

    def cancel(self) -> bool:
        """Withdraws the request, or else finishes it because it has been matched. Tells whether it was withdrawn."""
        if self._pending is not None:
            _native.cancel(self._pending)
            wait_any((self,))
        return self._result is None


def wait_any(requests: Sequence[Request], timeout: float | None = None) -> int:
    """Returns the index of a request that has finished."""
    if not requests:
        raise ValueError("there are no requests to wait for")
    index = _first_finished(requests, timeout)
    if index is None:
        raise TimeoutError("no request has finished")
    return index


def wait_all(requests: Iterable[Request], timeout: float | None = None) -> list[Status]:
    """Waits for each request in turn, and returns their statuses. The timeout is for them all."""
    if timeout is None:
        return [request.wait() for request in requests]
    deadline = time.monotonic() + timeout
    return [request.wait(max(deadline - time.monotonic(), 0)) for request in requests]


def _first_finished(requests: Sequence[Request], timeout: float | None) -> int | None:
    pending: list[_native.Pending] = []
    for request in requests:
        if request._pending is None:
            return len(pending)
        pending.append(request._pending)
    finished = _native.wait_any(pending, timeout)
    if finished is None:
        return None
    index, result = finished
    requests[index]._result, requests[index]._pending = result, None
    return index
