import contextlib
import operator

import gorun

values = gorun.world().values
values.send(values.recv(0), 2)
own = values.scatter(None)
values.alltoall(values.allgather(own))
assert values.allreduce([own], operator.add) == [own] * 3
with contextlib.suppress(gorun.Error):
    values.allgather(print)
