# Messages from one rank to another.

mpi_send <- function(x, to, tag = 0, as = "object", comm = mpi_world(), timeout = NULL) {
  invisible(.Call(C_send_vector, comm, encode(x, as), whole(to), whole(tag), timeout))
}

mpi_recv <- function(from = NULL, tag = NULL, as = "object", comm = mpi_world(), timeout = NULL) {
  like <- if (is_bare(as)) bare_types[[as]] else raw()
  message <- .Call(C_recv_vector, comm, like, whole_or_null(from), whole_or_null(tag), timeout)
  decode(message$value, as, message$from)
}

mpi_sendrecv <- function(x, to, from, tag = 0, as = "object", comm = mpi_world(), timeout = NULL) {
  message <- .Call(C_sendrecv_vector, comm, encode(x, as), whole(to), whole_or_null(from), whole(tag), timeout)
  decode(message$value, as, message$from)
}

mpi_probe <- function(from = NULL, tag = NULL, comm = mpi_world(), timeout = NULL) {
  .Call(C_probe, comm, whole_or_null(from), whole_or_null(tag), timeout)
}
