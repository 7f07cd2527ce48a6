/* The cases of gorun-bench through the C interface, so that one source measures any MPI library.
 * Each does the same work as its namesake in ../gorun-bench. */
#ifndef BENCH_H
#define BENCH_H

#include <mpi.h>
#include <stdbool.h>
#include <stddef.h>

extern int rank, size;
extern double batch_seconds;

/* A gauge measures one case. Its figure counts on rank 0. */
typedef double gauge(long bytes);
gauge heat, sample_sort, memory, idle;

struct pattern;
const struct pattern *find_pattern(const char *name);
double measure_pattern(const struct pattern *pattern, long bytes);
void verify_pattern(const struct pattern *pattern, long bytes);

/* microseconds times a step, and writes to each cache line of rewritten before every one. */
double microseconds(double *rewritten, long length, void (*step)(void));

/* allocate returns zeroed memory of the kind that --buffers asks for. */
void *allocate(size_t bytes);
void release(void *memory);

double seconds(void);
void pause_for(double duration);
_Noreturn void fail(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
