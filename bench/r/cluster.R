# Rscript cluster.R gorun|snow CASE:BYTES...
#
# Times a cluster of the job's ranks, checks the results, and prints lines as gorun-bench does.
#
#   tasks    100 tasks that do nothing, dealt out one at a time
#   export   a numeric vector of so many bytes, sent to every worker
arguments <- commandArgs(trailingOnly = TRUE)

# Only the master returns.
start_snow <- function() {
  loadNamespace("Rmpi")
  if (Rmpi::mpi.comm.rank(0) > 0) {
    sink(nullfile())
    snow::workLoop(snow::makeMPImaster())
    Rmpi::mpi.quit()
  }
  snow::makeMPIcluster()
}

uses_snow <- arguments[1] == "snow"
cluster <- if (uses_snow) start_snow() else gorun::makeGorunCluster()
verbs <- asNamespace(if (uses_snow) "snow" else "parallel")

microseconds <- function(work) {
  start <- Sys.time()
  force(work)
  1e6 * as.numeric(Sys.time() - start, units = "secs")
}

cases <- list(
  tasks = function(bytes) {
    figure <- microseconds(results <- verbs$clusterApplyLB(cluster, 1:100, identity))
    stopifnot(identical(unlist(results), 1:100))
    figure
  },
  export = function(bytes) {
    exported <- runif(bytes / 8)
    figure <- microseconds(verbs$clusterExport(cluster, "exported", envir = environment()))
    stopifnot(unlist(verbs$clusterEvalQ(cluster, sum(exported))) == sum(exported))
    figure
  }
)

invisible(verbs$clusterApplyLB(cluster, seq_along(cluster), identity)) # waits until all have started
for (case in strsplit(arguments[-1], ":")) {
  cat(case[1], length(cluster) + 1, case[2], sprintf("%.1f\n", cases[[case[1]]](as.numeric(case[2]))))
}
verbs$stopCluster(cluster)
if (uses_snow) Rmpi::mpi.quit()
