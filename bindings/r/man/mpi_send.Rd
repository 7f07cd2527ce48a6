\name{mpi_send}
\alias{mpi_send}
\alias{mpi_recv}
\alias{mpi_sendrecv}
\alias{mpi_probe}
\title{Messages Between Two Ranks}
\description{
\code{mpi_send} returns once the message is on its way, which for a large one is when it is received.
\code{mpi_sendrecv} is a send and a receive that cannot block each other. \code{mpi_probe} waits for a
message without receiving it.
}
\usage{
mpi_send(x, to, tag = 0, as = "object", comm = mpi_world(), timeout = NULL)
mpi_recv(from = NULL, tag = NULL, as = "object", comm = mpi_world(), timeout = NULL)
mpi_sendrecv(x, to, from, tag = 0, as = "object", comm = mpi_world(), timeout = NULL)
mpi_probe(from = NULL, tag = NULL, comm = mpi_world(), timeout = NULL)
}
\arguments{
  \item{x}{what to send.}
  \item{to, from}{ranks. A \code{from} of \code{NULL} matches any.}
  \item{tag}{a whole number that the receive must match. \code{NULL} matches any.}
  \item{as}{the form in which it travels, which both sides must name. \code{"object"} is any R object.
    \code{"value"} is MessagePack, for Go and Python ranks. \code{"double"}, \code{"integer"},
    \code{"logical"}, \code{"complex"} and \code{"raw"} are a vector's bare elements, which are not copied.}
  \item{comm}{a communicator.}
  \item{timeout}{seconds to wait before an error of class \code{gorun_timeout}, or \code{NULL} for no limit.}
}
\value{
\code{mpi_recv} and \code{mpi_sendrecv} return what was received. \code{mpi_probe} returns a list of
\code{from}, \code{tag} and \code{bytes}.
}
\examples{
right <- (mpi_rank() + 1) \%\% mpi_size()
left <- (mpi_rank() - 1) \%\% mpi_size()
mpi_sendrecv(list(from = mpi_rank()), right, left)
}
