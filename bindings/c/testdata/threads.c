/* Threads that each pass messages and run collectives, under a profiler's MPI_Isend. */
#include <pthread.h>

#include "check.h"

enum { THREADS = 4, ROUNDS = 200 };
static MPI_Comm comms[THREADS];
static _Atomic int profiled;

int MPI_Isend(const void *buffer, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm, MPI_Request *request) {
  profiled++;
  return PMPI_Isend(buffer, count, type, to, tag, comm, request);
}

static void *work(void *comm) {
  int thread = (MPI_Comm *)comm - comms, is_main;
  MPI_Is_thread_main(&is_main);
  CHECK(!is_main);
  for (int round = 0; round < ROUNDS; round++) {
    int sent = 1000 * round + 10 * rank + thread, received, total;
    MPI_Request requests[2];
    MPI_Irecv(&received, 1, MPI_INT, left, thread, WORLD, &requests[0]);
    MPI_Isend(&sent, 1, MPI_INT, right, thread, WORLD, &requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    MPI_Allreduce(&thread, &total, 1, MPI_INT, MPI_SUM, comms[thread]);
    CHECK(received == 1000 * round + 10 * left + thread && total == size * thread);
  }
  return NULL;
}

int main(void) {
  start(MPI_THREAD_MULTIPLE);
  pthread_t threads[THREADS];
  for (int i = 0; i < THREADS; i++) MPI_Comm_dup(WORLD, &comms[i]);
  for (int i = 0; i < THREADS; i++) pthread_create(&threads[i], NULL, work, &comms[i]);
  for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
  CHECK(profiled == THREADS * ROUNDS);
  return finish();
}
