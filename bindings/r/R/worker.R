# A worker's side of a cluster.

serve_parent <- function() {
  mpi_world()
  invisible(serve(.Call(C_parent)))
}

serve <- function(comm) {
  state$serving <- TRUE
  # A rank that has run the start of the master's script must know no more than a spawned worker.
  rm(list = ls(globalenv(), all.names = TRUE), envir = globalenv())
  RNGkind("default", "default", "default")
  set.seed(NULL)
  options(warn = 1)  # or warnings would show only as the worker exits
  host <- Sys.info()[["nodename"]]
  mpi_gather(host, comm = comm)
  worker <- sprintf("worker %d (%s, pid %d)", mpi_rank(comm), host, Sys.getpid())

  .Call(C_spoil_exit, TRUE)  # a task that calls quit() would leave the master waiting
  while (serve_task(comm, worker)) {}
  .Call(C_spoil_exit, FALSE)
  mpi_close(comm)
}

serve_task <- function(comm, worker) {
  message <- .Call(C_recv_vector, comm, raw(), 0L, NULL, NULL)
  if (message$tag == stop_tag) return(FALSE)
  task <- failure <- NULL
  note_failure <- function(error) failure <<- describe_failure(error, task, worker)
  result <- tryCatch(
    withCallingHandlers(error = note_failure, {
      shared <- if (message$tag == shared_tag) tryCatch(.Call(C_bcast_object, comm, NULL, 0L, NULL), error = identity)
      task <- unserialize(message$value)
      message <- NULL
      if (inherits(shared, "error")) stop(shared)
      if (!is.null(shared)) {
        task$fun <- shared$fun
        task$args[shared$same] <- shared$args
      }
      encode_result(run_task(task), task, worker, success = TRUE)
    }),
    error = function(error) {
      if (is.null(failure)) note_failure(error)  # calling handlers miss an overflow of the stack
      encode_result(structure(failure, class = c("snow-try-error", "try-error")), task, worker, success = FALSE)
    }
  )
  .Call(C_send_vector, comm, result, 0L, result_tag, NULL)
  TRUE
}

run_task <- function(task) do.call(task$fun, task$args, quote = TRUE, envir = globalenv())

encode_result <- function(value, task, worker, success) {
  result <- list(type = "VALUE", value = value, success = success, tag = task$tag)
  if (inherits(value, "error")) result$caught_on <- worker
  pack(result)
}

describe_failure <- function(error, task, worker) {
  call <- conditionCall(error)
  named <- is.call(call) && is.name(call[[1L]]) && !identical(call[[1L]], quote(FUN))
  sprintf(
    "task %s failed on %s%s: %s",
    if (is.null(task)) "data" else format(task$number + element_in_chunk(task) - 1, scientific = FALSE),
    worker, if (named) sprintf(" in %s()", as.character(call[[1L]])) else "", conditionMessage(error)
  )
}

# parLapply's task is a call of lapply, whose frame holds the index that it has reached.
element_in_chunk <- function(task) {
  inside <- FALSE
  for (frame in seq_len(if (is_chunk(task)) sys.nframe() else 0L)) {
    if (inside && identical(sys.function(frame), lapply)) return(get0("i", sys.frame(frame), "numeric", FALSE, 1))
    inside <- inside || identical(sys.function(frame), run_task)
  }
  1
}
