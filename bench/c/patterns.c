/* The cases that move blocks of doubles from each rank's input to some ranks' output. */
#include "bench.h"

#include <math.h>
#include <pthread.h>
#include <stdint.h>
#include <string.h>

enum { WINDOW = 64, DEPTH = 1024, STRIDE = 4, SENDERS = 4, VOLLEY = 256 };

static struct {
  int n; /* elements in a block */
  double *in, *out;
  long in_length, out_length;
  int salt; /* makes the values of the checked step new */
  int *counts, *offsets;
  MPI_Datatype every_fourth;
  MPI_Request requests[DEPTH];
} t;

#define BLOCK t.n, MPI_DOUBLE
#define BLOCKS t.counts, t.offsets, MPI_DOUBLE
#define ALL MPI_COMM_WORLD

static double *in_block(long i) { return t.in + i * t.n; }
static double *out_block(long i) { return t.out + i * t.n; }
static int left(void) { return (rank + size - 1) % size; }
static int right(void) { return (rank + 1) % size; }

static void send_block(double *block, int to, int tag) { MPI_Send(block, BLOCK, to, tag, ALL); }
static void recv_block(double *block, int from, int tag) { MPI_Recv(block, BLOCK, from, tag, ALL, MPI_STATUS_IGNORE); }

/* An empty message from rank 1 keeps rank 0 from running ahead. */
static void acknowledge(void) {
  if (rank == 1) MPI_Send(NULL, 0, MPI_DOUBLE, 0, SENDERS, ALL);
  if (rank == 0) MPI_Recv(NULL, 0, MPI_DOUBLE, 1, SENDERS, ALL, MPI_STATUS_IGNORE);
}

static void pingpong(void) {
  if (rank == 0) {
    send_block(t.in, 1, 0);
    recv_block(t.out, 1, 0);
  } else if (rank == 1) {
    recv_block(t.out, 0, 0);
    send_block(t.out, 0, 0);
  }
}

static void stream(void) {
  for (int i = 0; rank == 0 && i < WINDOW; i++) MPI_Isend(in_block(i), BLOCK, 1, 0, ALL, t.requests + i);
  for (int i = 0; rank == 1 && i < WINDOW; i++) MPI_Irecv(out_block(i), BLOCK, 0, 0, ALL, t.requests + i);
  if (rank < 2) MPI_Waitall(WINDOW, t.requests, MPI_STATUSES_IGNORE);
  acknowledge();
}

static void deepqueue(void) {
  for (int tag = 0; rank == 1 && tag < DEPTH; tag++) MPI_Irecv(out_block(tag), BLOCK, 0, tag, ALL, t.requests + tag);
  acknowledge();
  for (int tag = DEPTH; rank == 0 && tag-- > 0;) send_block(in_block(tag), 1, tag);
  if (rank == 1) MPI_Waitall(DEPTH, t.requests, MPI_STATUSES_IGNORE);
}

static void *volley(void *argument) {
  int tag = (intptr_t)argument;
  for (int i = 0; i < VOLLEY; i++) {
    if (rank == 0) send_block(in_block(tag), 1, tag);
    else recv_block(out_block(tag), 0, tag);
  }
  return NULL;
}

static void threads(void) {
  pthread_t started[SENDERS];
  for (intptr_t tag = 0; rank < 2 && tag < SENDERS; tag++)
    if (pthread_create(started + tag, NULL, volley, (void *)tag) != 0) fail("cannot start a thread");
  for (int tag = 0; rank < 2 && tag < SENDERS; tag++) pthread_join(started[tag], NULL);
  acknowledge();
}

static void overlap(void) {
  if (rank == 0) {
    MPI_Isend(t.in, BLOCK, 1, 0, ALL, t.requests);
    for (double end = seconds() + 1e-9 * t.n; seconds() < end;) continue;
    MPI_Wait(t.requests, MPI_STATUS_IGNORE);
  } else if (rank == 1) {
    recv_block(t.out, 0, 0);
  }
  acknowledge();
}

static void shift(int count, MPI_Datatype type) {
  MPI_Sendrecv(t.in, count, type, right(), 0, t.out, count, type, left(), 0, ALL, MPI_STATUS_IGNORE);
}

static void halo(void) { shift(BLOCK); }
static void strided(void) { shift(1, t.every_fourth); }

static void barrier(void) { MPI_Barrier(ALL); }
static void allreduce(void) { MPI_Allreduce(t.in, t.out, BLOCK, MPI_SUM, ALL); }
static void reduce_scatter(void) { MPI_Reduce_scatter_block(t.in, t.out, BLOCK, MPI_SUM, ALL); }
static void scan(void) { MPI_Scan(t.in, t.out, BLOCK, MPI_SUM, ALL); }
static void exscan(void) { MPI_Exscan(t.in, t.out, BLOCK, MPI_SUM, ALL); }
static void allgather(void) { MPI_Allgather(t.in, BLOCK, t.out, BLOCK, ALL); }
static void allgatherv(void) { MPI_Allgatherv(t.in, BLOCK, t.out, BLOCKS, ALL); }
static void alltoall(void) { MPI_Alltoall(t.in, BLOCK, t.out, BLOCK, ALL); }
static void alltoallv(void) { MPI_Alltoallv(t.in, BLOCKS, t.out, BLOCKS, ALL); }

static void iallreduce(void) {
  MPI_Iallreduce(t.in, t.out, BLOCK, MPI_SUM, ALL, t.requests);
  MPI_Wait(t.requests, MPI_STATUS_IGNORE);
}

#define EACH_ROOT for (int root = 0; root < size; root++)
static void bcast(void) { EACH_ROOT MPI_Bcast(rank == root ? t.in : out_block(root), BLOCK, root, ALL); }
static void reduce(void) { EACH_ROOT MPI_Reduce(t.in, t.out, BLOCK, MPI_SUM, root, ALL); }
static void gather(void) { EACH_ROOT MPI_Gather(t.in, BLOCK, t.out, BLOCK, root, ALL); }
static void gatherv(void) { EACH_ROOT MPI_Gatherv(t.in, BLOCK, t.out, BLOCKS, root, ALL); }
static void scatter(void) { EACH_ROOT MPI_Scatter(t.in, BLOCK, out_block(root), BLOCK, root, ALL); }
static void scatterv(void) { EACH_ROOT MPI_Scatterv(t.in, BLOCKS, out_block(root), BLOCK, root, ALL); }

static void split(void) {
  MPI_Comm half;
  int place;
  MPI_Comm_split(ALL, rank % 2, -rank, &half);
  MPI_Comm_rank(half, &place);
  t.out[0] = 1 + place;
  MPI_Comm_free(&half);
}

static double input(long of, long i) { return of + 1 + (i + t.salt) % 251; }
static double sum(long ranks, long i) { return ranks * (ranks + 1) / 2 + ranks * ((i + t.salt) % 251); }

/* What out[i] holds after a step, if it began as zero. NAN is where MPI leaves it undefined. */
static double want_nothing(long i) { return 0 * i; }
static double want_echo(long i) { return (rank < 2) * input(0, i); }
static double want_first(long i) { return (rank == 1) * input(0, i); }
static double want_left(long i) { return input(left(), i); }
static double want_strided(long i) { return (i % STRIDE == 0) * want_left(i); }
static double want_gathered(long i) { return input(i / t.n, i % t.n); }
static double want_broadcast(long i) { return (i / t.n != rank) * want_gathered(i); }
static double want_transposed(long i) { return input(i / t.n, (long)rank * t.n + i % t.n); }
static double want_total(long i) { return sum(size, i); }
static double want_share(long i) { return sum(size, (long)rank * t.n + i); }
static double want_prefix(long i) { return sum(rank + 1, i); }
static double want_before(long i) { return rank > 0 ? sum(rank, i) : NAN; }
static double want_place(long i) { return (i == 0) * (1 + (size - 1 - rank) / 2); }

/* A count is a number, with zero standing for one, or else PER_RANK. */
enum { PER_RANK = -1 };
static long among_ranks(int count) { return count == PER_RANK ? size : count ? count : 1; }

static const struct pattern {
  const char *name;
  void (*step)(void);
  double (*want)(long i);
  int in, out, operations; /* counts: of blocks, and of what the time of a step is divided among */
  bool from_first;         /* only rank 0 has input */
} patterns[] = {
    {"pingpong", pingpong, want_echo, .operations = 2, .from_first = true},
    {"stream", stream, want_first, .in = WINDOW, .out = WINDOW, .operations = WINDOW, .from_first = true},
    {"deepqueue", deepqueue, want_first, .in = DEPTH, .out = DEPTH, .operations = DEPTH, .from_first = true},
    {"threads", threads, want_first, .in = SENDERS, .out = SENDERS, .operations = SENDERS * VOLLEY, .from_first = true},
    {"overlap", overlap, want_first, .from_first = true},
    {"halo", halo, .want = want_left},
    {"strided", strided, want_strided, .in = STRIDE, .out = STRIDE},
    {"barrier", barrier, .want = want_nothing},
    {"bcast", bcast, want_broadcast, .out = PER_RANK, .operations = PER_RANK},
    {"reduce", reduce, want_total, .operations = PER_RANK},
    {"allreduce", allreduce, .want = want_total},
    {"iallreduce", iallreduce, .want = want_total},
    {"reducescatter", reduce_scatter, want_share, .in = PER_RANK},
    {"scan", scan, .want = want_prefix},
    {"exscan", exscan, .want = want_before},
    {"gather", gather, want_gathered, .out = PER_RANK, .operations = PER_RANK},
    {"gatherv", gatherv, want_gathered, .out = PER_RANK, .operations = PER_RANK},
    {"scatter", scatter, want_transposed, .in = PER_RANK, .out = PER_RANK, .operations = PER_RANK},
    {"scatterv", scatterv, want_transposed, .in = PER_RANK, .out = PER_RANK, .operations = PER_RANK},
    {"allgather", allgather, want_gathered, .out = PER_RANK},
    {"allgatherv", allgatherv, want_gathered, .out = PER_RANK},
    {"alltoall", alltoall, want_transposed, .in = PER_RANK, .out = PER_RANK},
    {"alltoallv", alltoallv, want_transposed, .in = PER_RANK, .out = PER_RANK},
    {"split", split, .want = want_place},
};

const struct pattern *find_pattern(const char *name) {
  for (size_t i = 0; i < sizeof patterns / sizeof *patterns; i++)
    if (strcmp(name, patterns[i].name) == 0) return patterns + i;
  fail("%s: no such case", name);
}

static void fill(void) {
  for (long i = 0; i < t.in_length; i++) t.in[i] = input(rank, i);
}

static void begin(const struct pattern *p, long bytes) {
  t.n = bytes / sizeof(double);
  t.in_length = t.n * among_ranks(p->in);
  t.out_length = t.n * among_ranks(p->out);
  t.in = allocate(t.in_length * sizeof(double));
  t.out = allocate(t.out_length * sizeof(double));
  t.counts = allocate(2 * size * sizeof(int));
  t.offsets = t.counts + size;
  for (long r = 0; r < size; r++) t.counts[r] = t.n, t.offsets[r] = r * t.n;
  MPI_Type_vector(t.n, 1, STRIDE, MPI_DOUBLE, &t.every_fourth);
  MPI_Type_commit(&t.every_fourth);
  fill();
}

static void check_barrier(void) {
  double start = seconds();
  if (rank == size - 1) pause_for(0.2);
  barrier();
  if (seconds() - start < 0.05) fail("barrier: left before the last rank came");
}

static void verify_and_end(const struct pattern *p) {
  t.salt++;
  fill();
  memset(t.out, 0, t.out_length * sizeof(double));
  p->step();
  if (p->step == barrier) check_barrier();
  for (long i = 0; i < t.out_length; i++) {
    double want = p->want(i);
    if (t.out[i] != want && !isnan(want)) fail("%s: has %g at %ld, want %g", p->name, t.out[i], i, want);
  }
  MPI_Type_free(&t.every_fourth);
  release(t.counts);
  release(t.out);
  release(t.in);
}

double measure_pattern(const struct pattern *p, long bytes) {
  begin(p, bytes);
  double figure = microseconds(t.in, p->from_first && rank != 0 ? 0 : t.in_length, p->step);
  verify_and_end(p);
  return figure / among_ranks(p->operations);
}

void verify_pattern(const struct pattern *p, long bytes) {
  begin(p, bytes);
  verify_and_end(p);
}
