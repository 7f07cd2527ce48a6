\name{makeGorunCluster}
\alias{makeGorunCluster}
\title{A Cluster for Package parallel}
\description{
Makes a cluster for \code{\link[parallel]{parLapply}}, the other functions of \pkg{parallel}, and
\pkg{doParallel}. What all workers are sent at once, such as an exported variable, travels by one broadcast.
}
\usage{
makeGorunCluster(n = NULL)
}
\arguments{
  \item{n}{the number of workers. The default is the job's other ranks, or if there are none, one for each
    CPU or for each slot of the allocation.}
}
\details{
Only rank 0 returns from this call. In a job of several ranks the others become the workers, with empty
workspaces, so make the cluster before the script reads or writes anything. If the job has too few ranks,
new processes are started.

An error in a task names the task and the worker, and the cluster stays usable, as it does after an
interrupt. A worker that dies ends the job.
}
\value{
A cluster. \code{\link[parallel]{stopCluster}} stops it, as does the end of R.
}
\examples{
cl <- makeGorunCluster(2)
parallel::parSapply(cl, 1:4, sqrt)
parallel::stopCluster(cl)
}
