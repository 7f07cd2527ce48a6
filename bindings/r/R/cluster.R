# Making and stopping a cluster. Its communicator has the master as rank 0 and worker i as rank i.

makeGorunCluster <- function(n = NULL) {
  if (!is.null(n) && whole(n) < 1) fail("a cluster needs at least one worker")
  if (is.null(state$clusters)) {
    state$clusters <- list()
    if (is.null(state$serving)) state$crew <- mpi_dup()
    if (is.null(state$serving) && mpi_rank() > 0L) stand_by(state$crew)
    reg.finalizer(state, dismiss_all, onexit = TRUE)
  }
  idle <- if (is.null(state$serving) && is.null(state$crew_employer)) mpi_size() - 1L else 0L
  if (is.null(n)) n <- if (mpi_size() > 1L) mpi_size() - 1L else .Call(C_universe_size)

  master <- new_master(if (n <= idle) call_crew(n) else spawn_workers(n), n)
  if (n <= idle) state$crew_employer <- master
  state$clusters <- c(state$clusters, master)
  hosts <- mpi_gather(NULL, comm = master$comm)
  nodes <- lapply(seq_len(n), function(rank) {
    structure(list(rank = rank, host = hosts[[rank + 1L]], master = master), class = "gorun_node")
  })
  structure(nodes, class = c("gorun_cluster", "cluster"))
}

# The crew is the job's other ranks. They hear how many of them are wanted, or 0 when the master exits.
tell_crew <- function(n) for (rank in seq_len(mpi_size() - 1L)) mpi_send(n, rank, comm = state$crew)

call_crew <- function(n) {
  tell_crew(n)
  mpi_split(0L, comm = state$crew)
}

stand_by <- function(crew) {
  while ((n <- mpi_recv(0L, comm = crew)) > 0L) {
    comm <- mpi_split(if (mpi_rank(crew) <= n) 0L, comm = crew)
    if (!is.null(comm)) serve(comm)
  }
  quit(save = "no", runLast = FALSE)
}

spawn_workers <- function(n) {
  script <- system.file("worker.R", package = "gorun", mustWork = TRUE)
  libraries <- c(dirname(dirname(script)), .libPaths())
  .Call(C_spawn, file.path(R.home("bin"), "Rscript"), c(script, libraries), n)
}

stopCluster.gorun_cluster <- function(cl = NULL) {
  if (length(cl) == 0L) return(invisible())
  master <- cl[[1L]]$master
  if (!master$stopped) {
    abandon_tasks(master)
    discard_abandoned(master)
    dismiss(master)
  }
  invisible()
}

dismiss <- function(master) {
  master$stopped <- TRUE
  for (rank in seq_len(master$size)) mpi_send(NULL, rank, stop_tag, comm = master$comm)
  mpi_close(master$comm)
  state$clusters <- Filter(function(other) !identical(other, master), state$clusters)
  if (identical(state$crew_employer, master)) state$crew_employer <- NULL
}

# It also runs after an error, so it must not wait for a worker.
dismiss_all <- function(state) {
  if (.Call(C_is_forked)) return()
  for (master in state$clusters) dismiss(master)
  if (is.null(state$serving)) tell_crew(0L)
}

print.gorun_cluster <- function(x, ...) {
  hosts <- unique(vapply(x, function(node) node$host, ""))
  cat(sprintf("gorun cluster with %d workers on %s\n", length(x), paste(hosts, collapse = ", ")))
  invisible(x)
}

print.gorun_node <- function(x, ...) {
  cat(sprintf("worker %d of a gorun cluster, on %s\n", x$rank, x$host))
  invisible(x)
}
