"""An array and an object of more than 2**31 bytes, on two ranks."""

import numpy as np

import gorun

comm = gorun.world()
data = np.zeros(2**31 + 8, np.uint8)
if comm.rank == 0:
    data[-1] = 7
comm.bcast(data)
assert data[-1] == 7
if comm.rank == 0:
    comm.objects.send(data, 1)
else:
    del data
    assert comm.objects.recv()[-1] == 7
    print("ok")
