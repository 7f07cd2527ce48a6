# Prints the same however it is started.
library(parallel)
masters_own <- 1
cl <- gorun::makeGorunCluster(3)
failure <- function(expression) sub(" [(].*, pid \\d+[)]", "", tryCatch(expression, error = conditionMessage), perl = TRUE)

stopifnot(
  length(unique(unlist(clusterCall(cl, Sys.getpid)))) == 3,
  identical(clusterEvalQ(cl, ls()), rep(list(character()), 3))
)

set.seed(1)
X <- matrix(rnorm(5e5), ncol = 50)
one <- function(i) mean(X[, i])
wanted <- lapply(1:50, one)
clusterExport(cl, "X")
stopifnot(
  identical(parLapply(cl, 1:50, one), wanted),
  identical(parLapplyLB(cl, 1:50, one), wanted),
  identical(clusterApply(cl, 1:50, one), wanted),
  identical(clusterApplyLB(cl, 1:50, one), wanted),
  identical(clusterApplyLB(cl[c(3, 1)], 1:50, one), wanted),
  identical(parLapply(cl, 1:50, function(i, data, none) mean(data[, i]), data = X, none = NULL), wanted),
  identical(clusterApply(cl, list(0, -0, 0), function(x) 1 / x), list(Inf, -Inf, Inf)),
  identical(clusterCall(cl, function() NULL), list(NULL, NULL, NULL))
)

# An environment that the shared and the separate arguments both refer to arrives as one.
box <- new.env()
stopifnot(unlist(clusterApply(cl, list(list(box, 1), list(box, 2), list(box, 3)), function(own, shared) {
  identical(own[[1]], shared)
}, box)))

fit <- function(i) if (i == 5) stop("singular fit") else i
cat(failure(parLapply(cl, 1:9, fit)), failure(clusterApply(cl, 1:9, fit)), sep = "\n")
stopifnot(grepl("task 5 failed on worker", c(failure(clusterApplyLB(cl, 1:9, fit)), failure(parLapplyLB(cl, 1:9, fit)))))

# Results that come after Ctrl-C are not taken for those of the next call.
signal <- tempfile()
stopifnot(tryCatch(clusterApply(cl, 1:3, function(i, master, signal) {
  if (i == 1) tools::pskill(master, tools::SIGINT)
  while (!file.exists(signal)) Sys.sleep(0.01)
  "stale"
}, Sys.getpid(), signal), interrupt = function(e) TRUE))
invisible(file.create(signal))
stopifnot(identical(clusterApplyLB(cl, 1:2, one), wanted[1:2]), identical(parLapply(cl, 1:50, one), wanted))

clusterSetRNGStream(cl, 7)
cat(sprintf("%.6f", unlist(clusterCall(cl, runif, 1))), "\n")

suppressMessages(library(doParallel))
registerDoParallel(cl)
stopifnot(identical(foreach(i = 1:50) %dopar% mean(X[, i]), wanted))
stopifnot(
  grepl('^task 5 failed - "worker [1-3]: singular fit"$', failure(foreach(i = 1:9) %dopar% fit(i))),
  conditionMessage((foreach(i = 5, .errorhandling = "pass") %dopar% fit(i))[[1]]) == "singular fit",
  conditionMessage(clusterCall(cl, simpleError, "a result")[[1]]) == "a result"
)

stopCluster(cl)
cat(failure(parLapply(cl, 1:3, one)), "\n")

# This one is left for the end of the script to stop.
cl <- gorun::makeGorunCluster(1)
cat(parSapply(cl, 1:3, sqrt)^2, "\n")
