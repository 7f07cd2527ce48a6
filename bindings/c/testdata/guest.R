# What R does that could upset a Go runtime in its process: interrupts, forks and large allocations.
library(Rmpi)
rank <- mpi.comm.rank(0)

# After an interrupt R installs its handler afresh. Each of these comes once R is ready for it, and
# most while the rank is in a call.
ready <- tempfile()
system(sprintf("(for i in $(seq 15); do until [ -e %s$i ]; do sleep 0.01; done; kill -INT %d; done) &", ready, Sys.getpid()))
for (i in 1:15) {
  tryCatch(
    {
      file.create(paste0(ready, i))
      repeat mpi.iprobe(mpi.any.source(), 0, comm = 0)
    },
    interrupt = function(condition) NULL
  )
}

stopifnot(identical(parallel::mclapply(1:4, sqrt, mc.cores = 2), lapply(1:4, sqrt)))
if (rank == 0) stopifnot(length(raw(2^31 + 8)) > 2^31)
stopifnot(mpi.allreduce(1L, type = 1, comm = 0) == mpi.comm.size(0))
if (rank == 0) cat("ok\n")
mpi.quit()
