# An R rank of the job in main.go.
library(gorun)

plan <- mpi_bcast(root = 0, as = "value")
x <- mpi_recv(0, plan$TagX, as = "double")
y <- mpi_recv(0, plan$TagY, as = "double")

model <- lm(y ~ x)
mpi_gather(list(Method = "R's lm", Intercept = coef(model)[[1]], Slope = coef(model)[[2]]), root = 0, as = "value")

totals <- mpi_allreduce(c(sum(residuals(model)^2), length(x)))
