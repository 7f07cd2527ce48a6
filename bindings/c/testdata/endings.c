/* Ends a job badly, in the way that its argument names. */
#include "check.h"

static void deadlock(int *data) {
  MPI_Request request;
  if (rank == 1) MPI_Ssend(data, 1, MPI_INT, 0, 8, WORLD);
  MPI_Irecv(data, 1, MPI_INT, 1, 7, WORLD, &request);
  MPI_Waitall(1, &request, MPI_STATUSES_IGNORE);
}

int main(int argc, char **argv) {
  const char *way = argv[argc - 1];
  int data[8] = {0};
  if (!strcmp(way, "early")) MPI_Barrier(WORLD);
  start(MPI_THREAD_SINGLE);
  if (rank == 1) printf("last words");
  if (!strcmp(way, "abort") && rank == 1) MPI_Abort(WORLD, 5);
  if (!strcmp(way, "truncate")) MPI_Sendrecv(data, 4 - 2 * rank, MPI_INT, right, 0, data + 4, 2, MPI_INT, left, 0, WORLD, MPI_STATUS_IGNORE);
  if (!strcmp(way, "crash") && rank == 1) *(volatile int *)argv[argc] = 0;
  if (!strcmp(way, "exit") && rank == 1) return 0;
  if (!strcmp(way, "mismatch") && rank == 1) MPI_Bcast(data, 1, MPI_INT, 0, WORLD);
  if (!strcmp(way, "deadlock")) deadlock(data);
  MPI_Barrier(WORLD);
  MPI_Finalize();
  return MPI_Barrier(WORLD);
}
