# One process ends in the way that the argument names, while another waits for it.
library(gorun)
switch(commandArgs(trailingOnly = TRUE),
  stop = if (mpi_rank() == 1) stop("the lost key") else mpi_recv(1),
  quit = if (mpi_rank() == 1) quit(status = 3) else mpi_recv(1),
  deadlock = mpi_recv(1 - mpi_rank(), 7),
  worker = parallel::clusterApplyLB(makeGorunCluster(1), 1, function(i) quit()),
  master = {
    makeGorunCluster(1)
    stop("the lost key")
  }
)
