#include "bench.h"

#include <stdio.h>
#include <time.h>

enum { IDLE_BATCHES = 250 };

static double total(double mine) {
  MPI_Allreduce(MPI_IN_PLACE, &mine, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  return mine;
}

/* The mean size of a rank after an Alltoall, in KiB. Shared pages are divided among their users. */
double memory(long bytes) {
  verify_pattern(find_pattern("alltoall"), bytes);
  MPI_Barrier(MPI_COMM_WORLD);
  char line[256];
  double kibibytes = 0;
  FILE *rollup = fopen("/proc/self/smaps_rollup", "r");
  while (rollup && fgets(line, sizeof line, rollup)) sscanf(line, "Pss: %lf", &kibibytes);
  if (kibibytes == 0) fail("/proc/self/smaps_rollup has no Pss");
  fclose(rollup);
  return total(kibibytes) / size;
}

/* The CPU time, in microseconds, that all ranks spend while they wait for the last, which sleeps. */
double idle(long bytes) {
  (void)bytes;
  MPI_Barrier(MPI_COMM_WORLD);
  clock_t before = clock();
  if (rank == size - 1) pause_for(IDLE_BATCHES * batch_seconds);
  MPI_Barrier(MPI_COMM_WORLD);
  return total(1e6 * (clock() - before) / CLOCKS_PER_SEC);
}
