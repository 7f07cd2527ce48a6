# What R does that could upset a Go runtime in its process: interrupts, forks and large allocations.
library(Rmpi)
rank <- mpi.comm.rank(0)

# After an interrupt R installs its handler afresh. The later ones arrive while the rank is in a call.
interrupts <- 0
done <- tempfile()
withCallingHandlers(
  {
    system(sprintf("(for i in $(seq 20); do sleep 0.02; kill -INT %d; done; touch %s) &", Sys.getpid(), done))
    while (!file.exists(done)) for (i in 1:200) mpi.iprobe(mpi.any.source(), 0, comm = 0)
    Sys.sleep(0.05)
  },
  interrupt = function(condition) {
    interrupts <<- interrupts + 1
    invokeRestart("resume")
  }
)
stopifnot(interrupts > 0)

stopifnot(identical(parallel::mclapply(1:4, sqrt, mc.cores = 2), lapply(1:4, sqrt)))
if (rank == 0) stopifnot(length(raw(2^31 + 8)) > 2^31)
stopifnot(mpi.allreduce(1L, type = 1, comm = 0) == mpi.comm.size(0))
if (rank == 0) cat("ok\n")
mpi.quit()
