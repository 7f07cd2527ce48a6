# What one process can check. gorun's `go test` runs jobs of many ranks.
library(gorun)

through <- function(x, as = "value") mpi_sendrecv(x, 0, 0, as = as)
decoded <- function(bytes) {
  mpi_send(as.raw(bytes), 0, as = "raw")
  mpi_recv(as = "value")
}
encoded <- function(x) {
  mpi_send(x, 0, as = "value")
  as.integer(mpi_recv(as = "raw"))
}
fails <- function(expression, pattern) grepl(pattern, tryCatch({ expression; "" }, error = conditionMessage))

edges <- c(0L, 127L, 128L, 255L, 256L, 65535L, 65536L, -32L, -33L, -128L, -129L, -32768L, -32769L, .Machine$integer.max)
values <- list(
  NULL, TRUE, c(FALSE, NA), edges, c(1.5, NA, NaN, Inf), "\u00e9", c("a", NA), strrep("x", c(31, 32, 256, 65536)),
  raw(), as.raw(1:255), raw(70000), list(), 1:70000, list(1L, "a", list(b = NULL)), list(a = 1:2, b = list(c = 2.5)),
  .POSIXct(c(-1.5, 1e9 + 0.25))
)
for (value in values) stopifnot(identical(through(value), value))
stopifnot(
  identical(encoded(list(a = I(1L), b = factor("z"))), c(0x82L, 0xa1L, 97L, 0x91L, 1L, 0xa1L, 98L, 0xa1L, 122L)),
  identical(decoded(c(0x92, 1, 0xca, 0x3f, 0xc0, 0, 0)), c(1, 1.5)),
  identical(decoded(c(0xce, 255, 255, 255, 255)), 2^32 - 1),
  identical(decoded(c(0x81, 7, 0xc3)), list(`7` = TRUE)),
  identical(decoded(c(0xd6, 255, 0, 0, 0, 9)), .POSIXct(9)),
  fails(decoded(c(0xcf, rep(255, 8))), "more digits"),
  fails(decoded(c(0xdd, rep(255, 4))), "cut short"),
  fails(decoded(c(1, 2)), "bytes follow"),
  fails(through(sum), "cannot hold"),
  fails(through(c(a = 1, a = 2)), "must all differ"),
  fails(through(1.5, "integer"), "cannot travel"),
  fails(through(1, "text"), "as must be"),
  fails(mpi_send(1, 0.5), "to must be one whole number"),
  fails(mpi_send(1, 1), "no such rank"),
  fails(mpi_recv(timeout = "soon"), "timeout must be"),
  fails(mpi_rank(unserialize(serialize(mpi_world(), NULL))), "another process")
)

# Damaged values are decoded or refused, and nothing worse.
set.seed(1)
sample_bytes <- encoded(values[-c(8, 10, 11, 13)])
for (i in 1:2000) {
  damaged <- replace(sample_bytes, sample(length(sample_bytes), 2), sample(0:255, 2))
  tryCatch(decoded(damaged), gorun_error = identity)
}
