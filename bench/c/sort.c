/* A sample sort of 32-bit keys, so many bytes of them on each rank. */
#include "bench.h"

#include <stdint.h>
#include <stdlib.h>

enum { SAMPLES_PER_RANK = 64 };

struct keys {
  uint32_t *at;
  long length, capacity;
};

/* Rank r ends up with the keys above splitters[r-1], up to splitters[r]. */
static struct keys unsorted, grouped, sorted, scratch, samples, splitters;

static void resize(struct keys *keys, long length) {
  if (length > keys->capacity && !(keys->at = realloc(keys->at, (keys->capacity = length) * sizeof *keys->at)))
    fail("no memory for %ld keys", length);
  keys->length = length;
}

static void radix_sort(struct keys keys) {
  resize(&scratch, keys.length);
  uint32_t *from = keys.at, *to = scratch.at;
  for (int shift = 0; shift < 32; shift += 8) {
    long next[257] = {0};
    for (long i = 0; i < keys.length; i++) next[(from[i] >> shift & 255) + 1]++;
    for (int digit = 0; digit < 256; digit++) next[digit + 1] += next[digit];
    for (long i = 0; i < keys.length; i++) to[next[from[i] >> shift & 255]++] = from[i];
    uint32_t *read = from;
    from = to;
    to = read;
  }
}

static int owner(uint32_t key) {
  int found = 0;
  for (long i = 0; i < splitters.length; i++) found += key > splitters.at[i];
  return found;
}

static void sort(void) {
  MPI_Allgather(unsorted.at, SAMPLES_PER_RANK, MPI_UINT32_T, samples.at, SAMPLES_PER_RANK, MPI_UINT32_T, MPI_COMM_WORLD);
  radix_sort(samples);
  for (int r = 1; r < size; r++) splitters.at[r - 1] = samples.at[r * SAMPLES_PER_RANK];

  int outgoing[size], incoming[size], starts[size], places[size], leaving = 0, arriving = 0;
  for (int r = 0; r < size; r++) outgoing[r] = 0;
  for (long i = 0; i < unsorted.length; i++) outgoing[owner(unsorted.at[i])]++;
  MPI_Alltoall(outgoing, 1, MPI_INT, incoming, 1, MPI_INT, MPI_COMM_WORLD);
  for (int r = 0; r < size; r++) {
    starts[r] = leaving += outgoing[r]; /* the bucket's end, until it has been filled backwards */
    places[r] = arriving;
    arriving += incoming[r];
  }
  resize(&sorted, arriving);
  for (long i = 0; i < unsorted.length; i++) grouped.at[--starts[owner(unsorted.at[i])]] = unsorted.at[i];
  MPI_Alltoallv(grouped.at, outgoing, starts, MPI_UINT32_T, sorted.at, incoming, places, MPI_UINT32_T, MPI_COMM_WORLD);
  radix_sort(sorted);
}

static void check(void) {
  uint64_t balance[2] = {unsorted.length - sorted.length, 0};
  for (long i = 0; i < unsorted.length; i++) balance[1] += unsorted.at[i];
  for (long i = 0; i < sorted.length; i++) {
    balance[1] -= sorted.at[i];
    if (owner(sorted.at[i]) != rank || (i > 0 && sorted.at[i] < sorted.at[i - 1])) fail("samplesort: a key is out of order");
  }
  MPI_Allreduce(MPI_IN_PLACE, balance, 2, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
  if (balance[0] || balance[1]) fail("samplesort: keys were lost or changed");
}

double sample_sort(long bytes) {
  resize(&unsorted, bytes / 4 > SAMPLES_PER_RANK ? bytes / 4 : SAMPLES_PER_RANK);
  resize(&grouped, unsorted.length);
  resize(&samples, (long)size * SAMPLES_PER_RANK);
  resize(&splitters, size - 1);
  uint64_t state = rank + 1;
  for (long i = 0; i < unsorted.length; i++) {
    state = state * 6364136223846793005u + 1442695040888963407u;
    unsorted.at[i] = state >> 32;
  }
  double figure = microseconds(NULL, 0, sort);
  check();
  return figure;
}
