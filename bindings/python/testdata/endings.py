"""Rank 1 ends in the way that the argument names, while rank 0 waits for it."""

import sys
import threading

import gorun

comm = gorun.world()
ending = sys.argv[1]
if comm.rank == 0 or ending == "deadlock":
    comm.objects.recv(1 - comm.rank, tag=7)
if ending == "thread":
    threading.Thread(target=comm.objects.recv).start()
if ending == "exit":
    sys.exit(3)
if ending == "abort":
    comm.abort(4)
if ending != "return":
    raise KeyError("the lost key")
