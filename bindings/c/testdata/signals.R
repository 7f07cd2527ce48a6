# mclapply blocks SIGCHLD while it forks, so the kernel gives an earlier child's to one of Go's threads.
library(Rmpi)
for (round in 1:10) {
  Sys.sleep(0.02) # by then one of those threads sleeps on a goroutine's small stack
  stopifnot(identical(parallel::mclapply(1:16, sqrt, mc.cores = 16), lapply(1:16, sqrt)))
  stopifnot(mpi.allreduce(1L, type = 1, comm = 0) == mpi.comm.size(0))
}

# The profiler's handler installs itself afresh each time, also in the middle of a call.
Rprof(tempfile(), interval = 0.001)
for (round in 1:8) stopifnot(all(mpi.allreduce(numeric(5e6), type = 2, comm = 0) == 0))
Rprof(NULL)
if (mpi.comm.rank(0) == 0) cat("ok\n")
mpi.quit()
