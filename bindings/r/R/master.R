# The master's side of a cluster: the methods through which package parallel sends tasks and gets results.
#
# Each of parallel's functions sends a round of tasks and then waits. Tasks are held until that wait,
# which is when it shows what they have in common.

task_tag <- 1L    # the message is a task
shared_tag <- 2L  # it is a part of one, and the rest follows by broadcast
stop_tag <- 3L
result_tag <- 4L

new_master <- function(comm, size) {
  list2env(parent = emptyenv(), list(
    comm = comm, size = size, stopped = FALSE,
    held = vector("list", size),  # each worker's task that has not been sent
    busy = logical(size),         # the worker owes a result
    abandoned = logical(size),    # and nobody wants it, since the call was interrupted
    numbered = 0                  # the tasks of the present call so far
  ))
}

sendData.gorun_node <- function(node, data) {
  master <- node$master
  if (master$stopped) fail("the cluster has been stopped")
  task <- data$data
  # Either is left from a call that was interrupted between its waits.
  if (!is.null(master$held[[node$rank]])) abandon_tasks(master)
  if (master$busy[node$rank]) master$abandoned <- master$busy
  task$number <- number_task(master, task, caller = parent.frame(3L))
  master$held[[node$rank]] <- task
  invisible()
}

# Returns the place of a task in its call, which for parLapply is that of the chunk's first element.
# parallel numbers only the tasks that it balances; other calls are told apart by their frames.
number_task <- function(master, task, caller) {
  if (if (is.null(task$tag)) is.null(caller$.gorun_seen) else identical(task$tag, 1L)) {
    master$numbered <- 0
    caller$.gorun_seen <- TRUE
  }
  first <- master$numbered + 1
  master$numbered <- master$numbered + if (is_chunk(task)) length(task$args[[1L]]) else 1
  first
}

is_chunk <- function(task) identical(task$fun, lapply) && length(task$args) > 0L

recvData.gorun_node <- function(node) await(node$master, node$rank)$value

recvOneData.gorun_cluster <- function(cl) {
  result <- await(cl[[1L]]$master, NULL)
  whole_cluster <- result$node <= length(cl) && cl[[result$node]]$rank == result$node
  if (!whole_cluster) result$node <- match(result$node, vapply(cl, function(node) node$rank, 0L))
  result
}

await <- function(master, rank) {
  on.exit(abandon_tasks(master))
  send_held(master)
  if (!is.null(rank) && !master$busy[rank]) fail(sprintf("worker %d has no task; is it in the cluster twice?", rank))
  message <- take_result(master, rank)
  result <- list(node = message$from, value = unserialize(message$value))
  on.exit()
  if (!is.null(result$value$caught_on) && foreach_stops_on_error()) {
    result$value$value <- simpleError(paste0(result$value$caught_on, ": ", conditionMessage(result$value$value)))
  }
  result
}

# foreach's tasks return their errors. It quotes the message of the first, unless the loop takes errors as results.
foreach_stops_on_error <- function() {
  for (frame in rev(sys.frames())) {
    if (identical(parent.env(frame), .getNamespace("doParallel"))) return(identical(frame$obj$errorHandling, "stop"))
  }
  FALSE
}

take_result <- function(master, rank) {
  from <- .Call(C_probe, master$comm, rank, result_tag, NULL)$from
  suspendInterrupts({
    message <- .Call(C_recv_vector, master$comm, raw(), from, result_tag, NULL)
    master$busy[from] <- master$abandoned[from] <- FALSE
  })
  message
}

abandon_tasks <- function(master) {
  master$held <- vector("list", master$size)
  master$abandoned <- master$busy
}

discard_abandoned <- function(master) for (rank in which(master$abandoned)) take_result(master, rank)

send_held <- function(master) {
  ranks <- which(lengths(master$held) > 0L)
  if (length(ranks) == 0L) return()
  tasks <- master$held[ranks]
  master$held[ranks] <- list(NULL)
  discard_abandoned(master)
  # The workers are all waiting, so this is soon over, and half a round would leave them out of step.
  suspendInterrupts({
    divided <- if (length(ranks) == master$size) divide_tasks(tasks)
    for (i in seq_along(ranks)) {
      encoded <- if (is.null(divided)) pack(tasks[[i]]) else divided$own[[i]]
      .Call(C_send_vector, master$comm, encoded, ranks[i], if (is.null(divided)) task_tag else shared_tag, NULL)
      master$busy[ranks[i]] <- TRUE
    }
    if (!is.null(divided)) .Call(C_bcast_object, master$comm, divided$shared, 0L, NULL)
  })
}

# Takes the function, and the arguments that are the same in all tasks, out of them. It returns NULL
# if the rest refers to an environment, since that would arrive twice if the shared part did so too.
divide_tasks <- function(tasks) {
  first <- tasks[[1L]]
  same <- rep(TRUE, length(first$args))
  for (task in tasks[-1L]) {
    if (!is_same(task$fun, first$fun) || length(task$args) != length(same)) return(NULL)
    for (i in which(same)) same[i] <- is_same(task$args[[i]], first$args[[i]])
  }
  for (i in seq_along(tasks)) {
    tasks[[i]]$fun <- NULL
    tasks[[i]]$args[same] <- list(NULL)
    own <- pack(tasks[[i]], plain_only = TRUE)
    if (is.null(own)) return(NULL)
    tasks[[i]] <- own
  }
  list(own = tasks, shared = list(fun = first$fun, same = same, args = first$args[same]))
}

is_same <- function(a, b) identical(a, b, num.eq = FALSE, single.NA = FALSE, attrib.as.set = FALSE, ignore.srcref = FALSE)
