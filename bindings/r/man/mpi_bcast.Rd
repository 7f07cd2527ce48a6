\name{mpi_bcast}
\alias{mpi_barrier}
\alias{mpi_bcast}
\alias{mpi_scatter}
\alias{mpi_gather}
\alias{mpi_allgather}
\alias{mpi_alltoall}
\alias{mpi_allreduce}
\alias{mpi_reduce}
\alias{mpi_scan}
\title{Collective Calls}
\description{
Every rank of the communicator makes the same calls in the same order.
}
\usage{
mpi_barrier(comm = mpi_world(), timeout = NULL)
mpi_bcast(x = NULL, root = 0, as = "object", comm = mpi_world(), timeout = NULL)
mpi_scatter(x = NULL, root = 0, as = "object", comm = mpi_world(), timeout = NULL)
mpi_gather(x, root = 0, as = "object", comm = mpi_world(), timeout = NULL)
mpi_allgather(x, as = "object", comm = mpi_world(), timeout = NULL)
mpi_alltoall(x, as = "object", comm = mpi_world(), timeout = NULL)
mpi_allreduce(x, op = "sum", as = "object", comm = mpi_world(), timeout = NULL)
mpi_reduce(x, op = "sum", root = 0, comm = mpi_world(), timeout = NULL)
mpi_scan(x, op = "sum", comm = mpi_world(), timeout = NULL)
}
\arguments{
  \item{x}{this rank's data. To scatter, or send all to all, it has a part for each rank: one element of
    a list, or an equal share of bare elements. Bare elements carry no length, so in \code{mpi_bcast}
    and \code{mpi_scatter} the other ranks give any vector as long as their result.}
  \item{root}{the rank that has the data, or gets the result.}
  \item{as}{the form in which the data travels; see \code{\link{mpi_send}}.}
  \item{op}{\code{"sum"}, \code{"prod"}, \code{"min"} or \code{"max"}, which combine vectors of one length
    element by element, as doubles or complex numbers. \code{mpi_allreduce} also takes an associative
    function of two objects, and merges the ranks' in order.}
  \item{comm}{a communicator.}
  \item{timeout}{seconds to wait in each step, or \code{NULL} for no limit. After a timeout or an interrupt
    the communicator's collectives fail on every rank.}
}
\value{
\code{mpi_bcast} returns the root's \code{x}, and \code{mpi_scatter} this rank's part of it.
\code{mpi_allgather} and \code{mpi_alltoall} return a list with an element from each rank, or one vector
of their bare elements. \code{mpi_allreduce} returns the combination of all ranks, and \code{mpi_scan} that
of the ranks up to this one. \code{mpi_gather} and \code{mpi_reduce} return \code{NULL} except on the root.
}
\examples{
settings <- mpi_bcast(if (mpi_rank() == 0) list(draws = 1000))
hits <- sum(runif(settings$draws)^2 + runif(settings$draws)^2 < 1)
4 * mpi_allreduce(hits) / (settings$draws * mpi_size())
}
