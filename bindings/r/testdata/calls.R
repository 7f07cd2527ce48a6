# Every call, on any number of ranks.
library(gorun)
options(warn = 2)

rank <- mpi_rank()
size <- mpi_size()
left <- (rank - 1L) %% size
right <- (rank + 1L) %% size
last <- size - 1L
ranks <- seq_len(size) - 1L
same <- function(a, b) if (!identical(a, b)) stop(deparse(sys.call())[1], ": ", all.equal(a, b))
fails <- function(expression, pattern) {
  message <- tryCatch({ expression; "no error" }, error = conditionMessage)
  if (!grepl(pattern, message)) stop(deparse(sys.call())[1], ": ", message)
}

for (as in c("object", "value")) {
  thing <- function(i) list(rank = i, text = strrep("x", 4e5 * i), numbers = c(0.5, NA))
  things <- lapply(ranks, thing)
  same(mpi_sendrecv(thing(rank), right, left, as = as), thing(left))
  mpi_send(rank, right, tag = 3, as = as)
  same(mpi_probe(tag = 3)$from, left)
  same(mpi_recv(as = as), left)
  same(mpi_bcast(thing(rank), last, as), thing(last))
  same(mpi_bcast(NULL, last, as), NULL)
  same(mpi_scatter(if (rank == last) things, last, as), thing(rank))
  same(mpi_gather(thing(rank), last, as), if (rank == last) things)
  same(mpi_allgather(thing(rank), as), things)
  same(mpi_alltoall(lapply(ranks, c, rank), as), lapply(ranks, function(i) c(rank, i)))
  same(mpi_allreduce(rank, c, as), ranks)
  fails(mpi_scatter(list(), last, as), sprintf("rank %d: .* not 0", last))
}
fails(mpi_allgather(if (rank == last) sum, "value"), sprintf("rank %d: MessagePack cannot", last))
if (size > 1) fails(mpi_allreduce(1, function(a, b) stop("no merging")), "no merging")

for (type in c("double", "integer", "complex", "raw")) for (n in c(0, 1, 1e5)) {
  part <- function(i) as.vector((i + seq_len(n)) %% 256, type)
  all_parts <- do.call(c, lapply(ranks, part))
  same(mpi_sendrecv(part(rank), right, left, as = type), part(left))
  same(mpi_bcast(part(rank), last, type), part(last))
  same(mpi_scatter(if (rank == last) all_parts else part(0), last, type), part(rank))
  same(mpi_gather(part(rank), last, type), if (rank == last) all_parts)
  same(mpi_allgather(part(rank), type), all_parts)
  same(mpi_alltoall(all_parts, type), rep(part(rank), size))
}

own <- matrix(rank + 0.5, 2, 2, dimnames = list(c("a", "b"), NULL))
same(mpi_allreduce(own), replace(own, 1:4, sum(ranks + 0.5)))
same(own[[1]], rank + 0.5)
same(mpi_allreduce(.Machine$integer.max), size * as.double(.Machine$integer.max))
for (op in c("sum", "prod", "min", "max")) {
  same(mpi_allreduce(rank + 1L, op), as.double(get(op)(ranks + 1)))
  same(is.na(mpi_allreduce(c(if (rank == 0) NA else 1L, if (rank == last) NA else 1L), op)), c(TRUE, TRUE))
}
same(mpi_reduce(1i, root = last), if (rank == last) size * 1i)
same(mpi_scan(rank), as.double(sum(0:rank)))

half <- mpi_split(rank %% 2, size - rank)
same(mpi_allgather(rank, "integer", half), rev(ranks[ranks %% 2 == rank %% 2]))
mpi_close(half)
fails(mpi_barrier(half), "closed")

blamed <- function(expression) conditionCall(tryCatch(expression, gorun_error = identity))
same(blamed(mpi_allreduce("text")), quote(mpi_allreduce("text")))
same(blamed(mpi_allreduce(gorun::mpi_send(1, size))), quote(gorun::mpi_send(1, size)))

same(tryCatch(mpi_recv(left, 4, timeout = 0.01), gorun_timeout = function(e) "late"), "late")
interrupted <- tryCatch({
  system(sprintf("(sleep 0.1; kill -INT %d) &", Sys.getpid()))
  mpi_recv(tag = 4, timeout = 60)
}, interrupt = function(e) TRUE)
same(interrupted, TRUE)

children <- parallel::mclapply(1:2, function(i) tryCatch(mpi_barrier(), error = conditionMessage), mc.cores = 2)
stopifnot(grepl("forked child", unlist(children)))
mpi_barrier()
if (rank == 0) cat("ok\n")
