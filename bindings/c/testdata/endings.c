/* Ends a job badly, in the way that its argument names. */
#include "check.h"

int main(int argc, char **argv) {
  const char *way = argv[argc - 1];
  int data[8] = {0};
  if (!strcmp(way, "early")) MPI_Barrier(WORLD);
  start(MPI_THREAD_SINGLE);
  if (rank == 1) printf("last words");
  if (!strcmp(way, "abort") && rank == 1) MPI_Abort(WORLD, 5);
  if (!strcmp(way, "truncate")) MPI_Sendrecv(data, 4 - 2 * rank, MPI_INT, right, 0, data + 4, 2, MPI_INT, left, 0, WORLD, MPI_STATUS_IGNORE);
  MPI_Barrier(WORLD);
  MPI_Finalize();
  return MPI_Barrier(WORLD);
}
