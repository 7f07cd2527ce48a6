/* floors WAY CASE:BYTES...
 *
 * Does the work of mpi-bench's pingpong or halo on two threads with no library, and prints the same lines.
 *
 *   two-lines  pingpong:8 as a word that is its own signal, with a cache line for each direction
 *   one-line   the same, with both words in one cache line
 *   memcpy     copies within one address space, on huge pages
 *   kernel     copies ordinary pages with process_vm_readv, as a single copy between processes must
 *
 * In a long pingpong the receiver copies it all, or each thread copies half, whichever is faster.
 */
#define _GNU_SOURCE
#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

enum { BATCHES = 7, LINE = 64, WORDS_A_PAGE = 512, HUGE_PAGE = 2 << 20 };

/* Thread i alone writes *flags[i], which counts its signals. */
static _Alignas(4096) atomic_long words[2 * WORDS_A_PAGE];
static atomic_long *flags[2] = {words, words + 1};
static _Thread_local long signals;

static char *in[2], *out[2];
static long length, steps;
static pid_t through_kernel; /* this process, or 0 */
static void (*step)(int me);

static _Noreturn void fail(const char *reason) {
  fprintf(stderr, "floors: %s\n", reason);
  exit(1);
}

static void post(int me) { atomic_store_explicit(flags[me], ++signals, memory_order_release); }

static void await(int other, long count) {
  while (atomic_load_explicit(flags[other], memory_order_acquire) < count) continue;
}

static void meet(int me) {
  post(me);
  await(!me, signals);
}

static void copy(char *to, char *from, long bytes) {
  if (!through_kernel) memcpy(to, from, bytes);
  else if (process_vm_readv(through_kernel, &(struct iovec){to, bytes}, 1, &(struct iovec){from, bytes}, 1, 0) != bytes)
    fail("process_vm_readv is refused");
}

static void rewrite(int me) {
  for (long i = 0; i < length; i += LINE) in[me][i]++;
}

static void bounce_word(int me) {
  if (me == 1) await(0, signals + 1);
  post(me);
  if (me == 0) await(1, signals);
}

static void bounce_whole(int me) {
  if (me == 0) {
    rewrite(0);
    bounce_word(0);
    copy(out[0], out[1], length);
  } else {
    await(0, signals + 1);
    copy(out[1], in[0], length);
    post(1);
  }
}

static void bounce_halves(int me) {
  long start = me * (length / 2), bytes = length / 2;
  if (me == 0) rewrite(0);
  meet(me);
  copy(out[1] + start, in[0] + start, bytes);
  meet(me);
  copy(out[0] + start, out[1] + start, bytes);
  meet(me);
}

static void halo(int me) {
  rewrite(me);
  meet(me);
  copy(out[me], in[!me], length);
  meet(me);
}

static void *follow(void *unused) {
  for (long i = 0; i < BATCHES * steps; i++) step(1);
  return unused;
}

static double clock_microseconds(void) {
  struct timespec clock;
  clock_gettime(CLOCK_MONOTONIC, &clock);
  return 1e6 * clock.tv_sec + 1e-3 * clock.tv_nsec;
}

static int by_value(const void *a, const void *b) { return *(const double *)a < *(const double *)b ? -1 : 1; }

static double microseconds(void (*timed)(int)) {
  *flags[0] = *flags[1] = signals = 0;
  step = timed;
  steps = 1 + (64 << 20) / (length + 2048);
  pthread_t other;
  if (pthread_create(&other, NULL, follow, NULL) != 0) fail("cannot start a thread");
  double means[BATCHES];
  for (int batch = 0; batch < BATCHES; batch++) {
    double start = clock_microseconds();
    for (long i = 0; i < steps; i++) step(0);
    means[batch] = (clock_microseconds() - start) / steps;
  }
  pthread_join(other, NULL);
  if (timed != bounce_word && memcmp(out[0], in[timed == halo], length) != 0) fail("a copy is wrong");
  qsort(means, BATCHES, sizeof *means, by_value);
  return means[BATCHES / 2];
}

static char *allocate(int contents) {
  size_t bytes = length + -length % HUGE_PAGE + HUGE_PAGE;
  char *memory = aligned_alloc(HUGE_PAGE, bytes);
  if (!memory) fail("no memory");
  if (!through_kernel) madvise(memory, bytes, MADV_HUGEPAGE);
  return memset(memory, contents, length);
}

static double measure(const char *name) {
  if (strcmp(name, "halo") == 0) return microseconds(halo);
  if (strcmp(name, "pingpong") != 0) fail("the cases are pingpong and halo");
  if (length == 8) return microseconds(bounce_word) / 2;
  return fmin(microseconds(bounce_whole), microseconds(bounce_halves)) / 2;
}

int main(int argc, char **argv) {
  if (argc > 1 && strcmp(argv[1], "kernel") == 0) through_kernel = getpid();
  if (argc > 1 && strcmp(argv[1], "two-lines") == 0) flags[1] = words + WORDS_A_PAGE;
  for (int i = 2; i < argc; i++) {
    char name[16];
    if (sscanf(argv[i], "%15[a-z]:%ld", name, &length) != 2 || length <= 0 || length % 8 != 0)
      fail("a case is NAME:BYTES, with a multiple of 8");
    for (int me = 0; me < 2; me++) in[me] = allocate(1 + me), out[me] = allocate(0);
    printf("%s 2 %ld %.4f\n", name, length, measure(name));
    for (int me = 0; me < 2; me++) free(in[me]), free(out[me]);
  }
  return 0;
}
