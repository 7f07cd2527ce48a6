# Calls that every rank of a communicator makes.

mpi_barrier <- function(comm = mpi_world(), timeout = NULL) invisible(.Call(C_barrier, comm, timeout))

mpi_bcast <- function(x = NULL, root = 0, as = "object", comm = mpi_world(), timeout = NULL) {
  if (is_bare(as)) return(.Call(C_bcast_vector, comm, bare(x, as), whole(root), timeout))
  is_root <- mpi_rank(comm) == whole(root)
  if (as == "object") return(.Call(C_bcast_object, comm, if (is_root) x, root, timeout))
  decode(.Call(C_bcast_raw, comm, if (is_root) encode_or_excuse(x, as, comm) else raw(), root, timeout), as, root)
}

mpi_scatter <- function(x = NULL, root = 0, as = "object", comm = mpi_world(), timeout = NULL) {
  is_root <- mpi_rank(comm) == whole(root)
  if (is_bare(as)) {
    return(.Call(C_move, comm, "scatter", bare(x, as), if (is_root) part_length(x, comm) else length(x), root, timeout))
  }
  parts <- if (is_root) encode_each(x, as, comm) else list()
  decode(.Call(C_move_ragged, comm, "scatter", parts, root, timeout)[[1L]], as, root)
}

mpi_gather <- function(x, root = 0, as = "object", comm = mpi_world(), timeout = NULL) {
  gathered <- collect("gather", x, whole(root), as, comm, timeout)
  if (mpi_rank(comm) == root) gathered else invisible(NULL)
}

mpi_allgather <- function(x, as = "object", comm = mpi_world(), timeout = NULL) {
  collect("allgather", x, 0L, as, comm, timeout)
}

mpi_alltoall <- function(x, as = "object", comm = mpi_world(), timeout = NULL) {
  if (is_bare(as)) return(.Call(C_move, comm, "alltoall", bare(x, as), part_length(x, comm), 0L, timeout))
  decode_each(.Call(C_move_ragged, comm, "alltoall", encode_each(x, as, comm), 0L, timeout), as)
}

mpi_allreduce <- function(x, op = "sum", as = "object", comm = mpi_world(), timeout = NULL) {
  if (is.function(op)) merge_all(x, op, as, comm, timeout) else combine("allreduce", x, op, 0L, comm, timeout)
}

mpi_reduce <- function(x, op = "sum", root = 0, comm = mpi_world(), timeout = NULL) {
  result <- combine("reduce", x, op, whole(root), comm, timeout)
  if (is.null(result)) invisible(NULL) else result
}

mpi_scan <- function(x, op = "sum", comm = mpi_world(), timeout = NULL) combine("scan", x, op, 0L, comm, timeout)

part_length <- function(x, comm) {
  size <- mpi_size(comm)
  if (length(x) %% size != 0) fail(sprintf("cannot divide %.0f elements among %d ranks", length(x), size))
  length(x) / size
}

collect <- function(kind, x, root, as, comm, timeout) {
  if (is_bare(as)) return(.Call(C_move, comm, kind, bare(x, as), length(x), root, timeout))
  own <- encode_or_excuse(x, as, comm)
  parts <- .Call(C_move_ragged, comm, kind, list(own), root, timeout)
  raise_excuse(own)
  decode_each(parts, as)
}

encode_each <- function(x, as, comm) {
  size <- mpi_size(comm)
  tryCatch({
    if (length(x) != size) stop(sprintf("%d ranks need %d elements, not %.0f", size, size, length(x)))
    lapply(x, encode, as)
  }, error = function(e) rep(list(excuse(e, comm)), size))
}

decode_each <- function(parts, as) lapply(seq_along(parts), function(i) decode(parts[[i]], as, i - 1L))

# Integers are combined as doubles, in which NA spreads and nothing overflows.
combine <- function(kind, x, op, root, comm, timeout) {
  if (!is.character(op) || length(op) != 1L || !op %in% c("sum", "prod", "min", "max")) {
    fail('op must be "sum", "prod", "min" or "max"')
  }
  .Call(C_reduce_vector, comm, kind, bare(x, if (is.complex(x)) "complex" else "double"), op, root, timeout)
}

# Merges up a binomial tree, so that each merge has the lower ranks on its left.
merge_all <- function(x, merge, as, comm, timeout) {
  if (is_bare(as)) fail('with a function as op, as must be "object" or "value"')
  rank <- mpi_rank(comm)
  merged <- encode_or_excuse(x, as, comm)
  tree <- mpi_dup(comm)
  tryCatch({
    distance <- 1L
    while (bitwAnd(rank, distance) == 0L && rank + distance < mpi_size(comm)) {
      right <- mpi_recv(rank + distance, 0L, "raw", tree, timeout)
      if (!is_excuse(merged)) {
        merged <- if (is_excuse(right)) right else encode_or_excuse(
          merge(decode(merged, as, rank), decode(right, as, rank + distance)), as, comm
        )
      }
      distance <- distance * 2L
    }
    if (rank > 0L) mpi_send(merged, bitwAnd(rank, rank - 1L), 0L, "raw", tree, timeout)
  }, finally = mpi_close(tree))
  decode(.Call(C_bcast_raw, comm, merged, 0L, timeout), as, 0L)
}
