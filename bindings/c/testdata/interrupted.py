"""SIGINT arrives while a rank waits inside the library, and Python sees it when the call returns."""

import os
import signal
import time

from mpi4py import MPI

world = MPI.COMM_WORLD
signal.signal(signal.SIGINT, signal.default_int_handler)
if world.rank == 0:
    try:
        world.sendrecv(os.getpid(), 1, source=1)
        time.sleep(600)
    except KeyboardInterrupt:
        print("ok")
else:
    waiting = world.recv(source=0)
    time.sleep(0.1)
    os.kill(waiting, signal.SIGINT)
    world.send(None, 0)
