\name{mpi_world}
\alias{gorun}
\alias{mpi_world}
\alias{mpi_rank}
\alias{mpi_size}
\alias{mpi_local_rank}
\alias{mpi_split}
\alias{mpi_dup}
\alias{mpi_close}
\alias{mpi_abort}
\alias{mpi_device}
\title{The Job and Its Communicators}
\description{
\code{gorun -np 4 Rscript script.R} runs a script as four ranks, numbered from 0. Without \command{gorun}
it is rank 0 of 1. The first call of any function joins the job, and R leaves the job as it exits.
An error that ends one rank ends them all.
}
\usage{
mpi_world()
mpi_rank(comm = mpi_world())
mpi_size(comm = mpi_world())
mpi_local_rank(comm = mpi_world())
mpi_split(color, key = 0, comm = mpi_world(), timeout = NULL)
mpi_dup(comm = mpi_world())
mpi_close(comm)
mpi_abort(status = 1)
mpi_device(n = 1)
}
\arguments{
  \item{comm}{a communicator: a group of ranks with messages of its own.}
  \item{color}{ranks with the same color share the new communicator. \code{NULL} joins none.}
  \item{key}{orders the ranks of the new communicator.}
  \item{timeout}{seconds to wait, or \code{NULL} for no limit.}
  \item{status}{the exit status with which the whole job ends.}
  \item{n}{which of the rank's OpenCL devices.}
}
\value{
\code{mpi_world}, \code{mpi_split} and \code{mpi_dup} return a communicator. Every rank of \code{comm} must
call the last two, and \code{mpi_close} releases what they return.

\code{mpi_rank} and \code{mpi_size} return an integer, as does \code{mpi_local_rank}, which counts only the
ranks on this host.

\code{mpi_device} returns a list of \code{platform}, \code{device} and \code{name}. The first two count
from 1 in OpenCL's lists. If the rank has no such device, an error says why. Call it before loading OpenCL.
}
\seealso{\code{\link{mpi_send}}, \code{\link{mpi_bcast}}, \code{\link{makeGorunCluster}}}
\examples{
cat("rank", mpi_rank(), "of", mpi_size(), "\n")
half <- mpi_split(mpi_rank() \%\% 2)
mpi_close(half)
}
