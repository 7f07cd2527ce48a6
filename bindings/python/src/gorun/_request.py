"""Waiting for several requests."""

from collections.abc import Iterable

from gorun import _native
from gorun._native import Request, Status


def wait_all(requests: Iterable[Request], timeout: float | None = None) -> list[Status]:
    """Waits for each request in turn, and returns their statuses. The timeout is for them all."""
    return _native.wait_all(tuple(requests), timeout)


def wait_any(requests: Iterable[Request], timeout: float | None = None) -> int:
    """Returns the index of a request that has finished."""
    return _native.wait_any(tuple(requests), timeout)
