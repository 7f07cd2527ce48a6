"""Joining the job, and ending it when the program fails."""

import atexit
import os
import sys
import threading
from pathlib import Path
from types import FrameType, TracebackType
from typing import NamedTuple

from gorun import _native
from gorun._comm import Comm

COMMAND = str(Path(__file__).parent / "_runtime/bin/gorun")

_joining = threading.Lock()
_world: Comm | None = None


def world() -> Comm:
    """Returns the communicator of all ranks. The first call joins the job, which the process leaves as it exits."""
    global _world
    with _joining:
        if _world is None:
            os.environ.setdefault("GORUN_COMMAND", COMMAND)
            _world = Comm(_native.join(threading.main_thread().ident, _users_line), closable=False)
            _exit_on_uncaught_exception()
        return _world


class Device(NamedTuple):
    """An OpenCL device: `pyopencl.get_platforms()[platform].get_devices()[device]`."""

    platform: int
    device: int
    name: str


def device(n: int = 0) -> Device:
    """Returns this rank's n-th OpenCL device, or raises Error with why it has none. Call it before loading OpenCL."""
    world()
    return Device(*_native.device(n))


def _users_line() -> bytes:
    frame: FrameType | None = sys._getframe()
    while frame and frame.f_globals.get("__package__") == __package__:
        frame = frame.f_back
    return os.fsencode(f"{Path(frame.f_code.co_filename).name}:{frame.f_lineno}") if frame else b""


def _exit_on_uncaught_exception() -> None:
    """A rank that exits with an error ends the job, but Python first waits for threads, which may wait for ranks."""
    report = sys.excepthook

    def report_and_exit(kind: type[BaseException], error: BaseException, traceback: TracebackType | None) -> None:
        report(kind, error, traceback)
        interactive = sys.flags.inspect or hasattr(sys, "ps1")
        if not interactive and sum(not thread.daemon for thread in threading.enumerate()) > 1:
            atexit._run_exitfuncs()
            sys.stdout.flush()
            os._exit(1)

    sys.excepthook = report_and_exit
