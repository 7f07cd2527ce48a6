library(gorun)

mpi_send(mpi_recv(1, as = "value"), 0, as = "value")
own <- mpi_scatter(as = "value")
all <- mpi_alltoall(mpi_allgather(own, "value"), "value")
stopifnot(identical(mpi_allreduce(list(own), c, "value"), all))
stopifnot(grepl("rank 1: TypeError", tryCatch(mpi_allgather(0, "value"), error = conditionMessage)))
