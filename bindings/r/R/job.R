# The job and its communicators.

state <- new.env(parent = emptyenv())

mpi_world <- function() {
  if (is.null(state$world)) {
    if (!nzchar(Sys.getenv("GORUN_COMMAND"))) {
      Sys.setenv(GORUN_COMMAND = file.path(dirname(dirname(.Call(C_library_path))), "bin", "gorun"))
    }
    state$world <- .Call(C_join, script_name())
  }
  state$world
}

script_name <- function() {
  file <- grep("^--file=", commandArgs(), value = TRUE)
  if (length(file) > 0L) basename(sub("^--file=", "", file[1L])) else "R's top level"
}

mpi_rank <- function(comm = mpi_world()) .Call(C_place, comm)[1L]

mpi_size <- function(comm = mpi_world()) .Call(C_place, comm)[2L]

mpi_local_rank <- function(comm = mpi_world()) .Call(C_place, comm)[3L]

mpi_split <- function(color, key = 0, comm = mpi_world(), timeout = NULL) {
  .Call(C_split, comm, whole_or_null(color), whole(key), timeout)
}

mpi_dup <- function(comm = mpi_world()) .Call(C_duplicate_comm, comm)

mpi_close <- function(comm) invisible(.Call(C_close_comm, comm))

mpi_abort <- function(status = 1) {
  mpi_world()
  .Call(C_abort_job, whole(status))
}

mpi_device <- function(n = 1) {
  mpi_world()
  .Call(C_device, whole(n))
}

print.gorun_comm <- function(x, ...) {
  place <- tryCatch(sprintf("rank %d of %d", mpi_rank(x), mpi_size(x)), error = function(e) "closed")
  cat("<gorun communicator: ", place, ">\n", sep = "")
  invisible(x)
}

# Raises a call's failure. The C code calls it too.
fail <- function(message, timed_out = FALSE) {
  stop(errorCondition(message, class = c(if (timed_out) "gorun_timeout", "gorun_error"), call = users_call()))
}

# Returns the innermost call of an mpi_ function that came from outside the package, or NULL.
users_call <- function() {
  calls <- sys.calls()
  parents <- sys.parents()
  for (frame in rev(seq_along(calls))) {
    callee <- calls[[frame]][[1L]]
    is_ours <- is.language(callee) && grepl("^(gorun::)?mpi_", deparse(callee, nlines = 1L))
    if (is_ours && !identical(topenv(sys.frame(parents[frame])), topenv())) return(calls[[frame]])
  }
  NULL
}

whole <- function(x, name = substitute(x)) {
  if (!is.numeric(x) || length(x) != 1L || is.na(x) || x < 0 || x > .Machine$integer.max || x != trunc(x)) {
    fail(sprintf("%s must be one whole number that is not negative", deparse(name)))
  }
  x
}

whole_or_null <- function(x) if (!is.null(x)) whole(x, substitute(x))
