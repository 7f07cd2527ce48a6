/* Enters the library in every way that the main thread can, while Go's collector is kept busy. */
#define _GNU_SOURCE
#include <pthread.h>
#include <ucontext.h>
#include <unistd.h>

#include "check.h"

enum { LENGTH = 1 << 14, ROUNDS = 150 };

/* MPI_Sendrecv_replace copies its buffer, which makes garbage. */
static void litter(void) {
  static _Thread_local int data[LENGTH];
  data[LENGTH - 1]++;
  int before = data[LENGTH - 1];
  MPI_Sendrecv_replace(data, LENGTH, MPI_INT, 0, gettid(), 0, gettid(), MPI_COMM_SELF, MPI_STATUS_IGNORE);
  CHECK(data[LENGTH - 1] == before);
}

/* Each level of callbacks deepens the goroutine's stack, which then has to move. */
static MPI_Op nesting;
static void nest(void *in, void *inout, int *count, MPI_Datatype *type) {
  int depth = *(int *)in - 1;
  ++*(int *)inout;
  depth > 0 ? (void)MPI_Reduce_local(&depth, inout, *count, *type, nesting) : litter();
}

static void *other_thread(void *unused) {
  for (int round = 0; round < ROUNDS; round++) litter();
  return unused;
}

static void on_another_stack(void) {
  static char stack[1 << 18];
  ucontext_t here, there;
  getcontext(&there);
  there.uc_stack = (stack_t){stack, 0, sizeof stack};
  there.uc_link = &here;
  makecontext(&there, litter, 0);
  swapcontext(&here, &there);
}

int main(void) {
  pthread_t thread;
  start(MPI_THREAD_MULTIPLE);
  MPI_Op_create(nest, 1, &nesting);
  pthread_create(&thread, NULL, other_thread, NULL);
  for (int round = 1; round <= ROUNDS; round++) {
    int levels = 0;
    MPI_Reduce_local(&round, &levels, 1, MPI_INT, nesting);
    CHECK(levels == round);
    if (round % 10 == 0) on_another_stack();
    if (round % 3 == 0) CHECK(usleep(200) == 0);
    litter();
  }
  pthread_join(thread, NULL);
  return finish();
}
