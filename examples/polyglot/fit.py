"""A Python rank of the job in main.go."""

import numpy as np

import gorun

comm = gorun.world()
plan = comm.values.bcast(None, root=0)
x, y = np.empty(plan["Points"]), np.empty(plan["Points"])
comm.recv(x, 0, plan["TagX"])
comm.recv(y, 0, plan["TagY"])

slope, intercept = np.polyfit(x, y, 1)
comm.values.gather({"Method": "Python's polyfit", "Intercept": intercept, "Slope": slope}, root=0)

residuals = y - (intercept + slope * x)
comm.allreduce(np.array([residuals @ residuals, len(x)]))
