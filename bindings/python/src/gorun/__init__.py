"""Message passing between the processes that `gorun -np N python program.py` starts.

Importing this package joins no job; `world()` does.
"""

from gorun._channel import Channel
from gorun._comm import ANY_SOURCE, ANY_TAG, NO_RANK, Comm, Op
from gorun._job import Device, device, world
from gorun._native import Error, Request, Status
from gorun._request import wait_all, wait_any

__all__ = [
    "ANY_SOURCE",
    "ANY_TAG",
    "NO_RANK",
    "Channel",
    "Comm",
    "Device",
    "Error",
    "Op",
    "Request",
    "Status",
    "device",
    "wait_all",
    "wait_any",
    "world",
]
