/* mpi-bench [--buffers plain|huge|alloc] [--batch SECONDS] CASE[:BYTES]...
 *
 * Prints "case ranks bytes figure" for each case. With no arguments it only starts and ends. */
#define _GNU_SOURCE
#include "bench.h"

#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

enum { BATCHES = 7, PAGE = 4096, HUGE_PAGE = 2 << 20 };

int rank, size;
double batch_seconds = 0.04;
static enum { PLAIN, HUGE_PAGES, ALLOC_MEM } buffers;

void fail(const char *format, ...) {
  char message[256];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(message, sizeof message, format, arguments);
  va_end(arguments);
  fprintf(stderr, "mpi-bench: rank %d: %s\n", rank, message);
  MPI_Abort(MPI_COMM_WORLD, 1);
  exit(1);
}

double seconds(void) {
  struct timespec clock;
  clock_gettime(CLOCK_MONOTONIC, &clock);
  return clock.tv_sec + 1e-9 * clock.tv_nsec;
}

void pause_for(double duration) {
  struct timespec left = {(time_t)duration, (long)(duration * 1e9) % 1000000000};
  while (nanosleep(&left, &left) != 0) continue;
}

void *allocate(size_t bytes) {
  void *memory = NULL;
  size_t alignment = buffers == HUGE_PAGES ? HUGE_PAGE : PAGE;
  bytes += -bytes % alignment;
  if (buffers == ALLOC_MEM) MPI_Alloc_mem(bytes, MPI_INFO_NULL, &memory);
  else memory = aligned_alloc(alignment, bytes);
  if (!memory) fail("no memory for %zu bytes", bytes);
  if (buffers == HUGE_PAGES && madvise(memory, bytes, MADV_HUGEPAGE) != 0)
    fail("this kernel has no transparent huge pages");
  return memset(memory, 0, bytes);
}

void release(void *memory) {
  if (buffers == ALLOC_MEM) MPI_Free_mem(memory);
  else free(memory);
}

static double run_batch(long steps, double *rewritten, long length, void (*step)(void)) {
  MPI_Barrier(MPI_COMM_WORLD);
  double elapsed = -seconds();
  while (steps-- > 0) {
    for (long i = 0; i < length; i += 8) rewritten[i] += 1;
    step();
  }
  elapsed += seconds();
  MPI_Allreduce(MPI_IN_PLACE, &elapsed, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  return elapsed;
}

static double median_batch(long steps, double *rewritten, long length, void (*step)(void)) {
  double sorted[BATCHES];
  for (int done = 0; done < BATCHES; done++) {
    double elapsed = run_batch(steps, rewritten, length, step);
    int place = done;
    for (; place > 0 && sorted[place - 1] > elapsed; place--) sorted[place] = sorted[place - 1];
    sorted[place] = elapsed;
  }
  return sorted[BATCHES / 2];
}

double microseconds(double *rewritten, long length, void (*step)(void)) {
  run_batch(1, rewritten, length, step);
  for (long steps = 1;; steps *= 2) {
    if (run_batch(steps, rewritten, length, step) < batch_seconds / 2) continue;
    double median = median_batch(steps, rewritten, length, step);
    if (median >= batch_seconds / 8) return 1e6 * median / steps; /* or else a stall made too few steps look enough */
  }
}

static double measure(const char *name, long bytes) {
  static const struct {
    const char *name;
    gauge *measure;
  } others[] = {{"heat", heat}, {"samplesort", sample_sort}, {"memory", memory}, {"idle", idle}};
  for (size_t i = 0; i < sizeof others / sizeof *others; i++)
    if (strcmp(name, others[i].name) == 0) return others[i].measure(bytes);
  return measure_pattern(find_pattern(name), bytes);
}

static void report(char *argument) {
  char *name = strsep(&argument, ":"), *rest = "";
  long bytes = argument ? strtol(argument, &rest, 10) : 8;
  if (*rest || bytes < 0 || bytes > INT_MAX) fail("%s: the size must be a number of bytes, below 2 GiB", name);
  if (size < 2) fail("measuring needs at least two ranks");
  bytes = bytes < 8 ? 8 : bytes / 8 * 8;
  double figure = measure(name, bytes);
  if (rank == 0) printf("%s %d %ld %.4f\n", name, size, bytes, figure);
  fflush(stdout);
}

static void set_option(const char *name, const char *setting) {
  bool is_buffers = strcmp(name, "--buffers") == 0;
  if (strcmp(name, "--batch") == 0) batch_seconds = atof(setting);
  else if (is_buffers && strcmp(setting, "plain") == 0) buffers = PLAIN;
  else if (is_buffers && strcmp(setting, "huge") == 0) buffers = HUGE_PAGES;
  else if (is_buffers && strcmp(setting, "alloc") == 0) buffers = ALLOC_MEM;
  else fail("%s %s: no such option", name, setting);
}

int main(int argc, char **argv) {
  /* Libraries slow down for threads, so only the case that has them asks. */
  int wanted = MPI_THREAD_SINGLE, given;
  for (int i = 1; i < argc; i++)
    if (strncmp(argv[i], "threads", strlen("threads")) == 0) wanted = MPI_THREAD_MULTIPLE;
  MPI_Init_thread(&argc, &argv, wanted, &given);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  if (given < wanted) fail("this library has no MPI_THREAD_MULTIPLE");

  int i = 1;
  for (; i + 1 < argc && argv[i][0] == '-'; i += 2) set_option(argv[i], argv[i + 1]);
  for (; i < argc; i++) report(argv[i]);
  return MPI_Finalize();
}
