/* What the test programs share. Each runs on any MPI library, and rank 0 ends by printing "ok". */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define WORLD MPI_COMM_WORLD
#define CHECK(condition)                                                                  \
  do {                                                                                    \
    if (!(condition)) {                                                                   \
      fprintf(stderr, "%s:%d: rank %d: failed: %s\n", __FILE__, __LINE__, rank, #condition); \
      MPI_Abort(WORLD, 1);                                                                \
    }                                                                                     \
  } while (0)

static int rank, size, left, right;

static inline int class_of(int code) {
  int error_class;
  MPI_Error_class(code, &error_class);
  return error_class;
}

static inline void start(int threads) {
  int provided;
  MPI_Init_thread(NULL, NULL, threads, &provided);
  MPI_Comm_rank(WORLD, &rank);
  MPI_Comm_size(WORLD, &size);
  CHECK(provided == threads);
  left = (rank + size - 1) % size;
  right = (rank + 1) % size;
}

static inline int finish(void) {
  MPI_Finalize();
  if (rank == 0) puts("ok");
  return 0;
}
