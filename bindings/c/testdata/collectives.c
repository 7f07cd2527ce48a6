/* Each collective, plain and in place, blocking and not, on at most MOST ranks. */
#include <pthread.h>
#include <unistd.h>

#include "check.h"

enum { MOST = 8, N = 3 };
static int in[MOST * N], out[MOST * N], counts[MOST], places[MOST], blocking, in_place;
static pthread_t main_thread;

#define RUN(call, started, ...)                                                  \
  do {                                                                           \
    MPI_Request request;                                                         \
    int done = blocking;                                                         \
    blocking ? MPI_##call(__VA_ARGS__) : MPI_##started(__VA_ARGS__, &request);   \
    while (!done) MPI_Test(&request, &done, MPI_STATUS_IGNORE);                  \
  } while (0)

static int value(int of, int i) { return 100 * of + i + 1; }
static int sum(int ranks, int i) { return 50 * ranks * (ranks - 1) + ranks * (i + 1); }

/* Fills the input, and returns the send argument. In place, the input goes to that offset of out. */
static void *prepare(int here, int offset, int count) {
  memset(out, 0, sizeof out);
  for (int i = 0; i < count; i++) (in_place && here ? out + offset : in)[i] = value(rank, i);
  return in_place && here ? MPI_IN_PLACE : in;
}

static void check_blocks(int reversed, int first) {
  for (int i = 0; i < size * N; i++) CHECK(out[i] == value(reversed ? size - 1 - i / N : i / N, first + i % N));
}

static void movement(void) {
  int root = size - 1, at_root = rank == root;
  MPI_Datatype types[MOST], own = in_place ? MPI_DATATYPE_NULL : MPI_INT;
  int bytes[MOST];
  for (int r = 0; r < size; r++) counts[r] = N, places[r] = (size - 1 - r) * N, bytes[r] = r * N * sizeof(int), types[r] = MPI_INT;

  prepare(0, 0, N);
  RUN(Bcast, Ibcast, at_root ? in : out, N, MPI_INT, root, WORLD);
  CHECK(at_root || out[N - 1] == value(root, N - 1));
  RUN(Gather, Igather, prepare(at_root, root * N, N), N, MPI_INT, at_root ? out : NULL, N, MPI_INT, root, WORLD);
  if (at_root) check_blocks(0, 0);
  RUN(Gatherv, Igatherv, prepare(at_root, 0, N), N, MPI_INT, out, at_root ? counts : NULL, places, MPI_INT, root, WORLD);
  if (at_root) check_blocks(1, 0);

  int keeps = in_place && at_root;
  RUN(Scatter, Iscatter, prepare(0, 0, size * N), N, MPI_INT, keeps ? MPI_IN_PLACE : out, N, MPI_INT, root, WORLD);
  CHECK(keeps || out[1] == value(root, rank * N + 1));
  RUN(Scatterv, Iscatterv, prepare(0, 0, size * N), counts, places, MPI_INT, keeps ? MPI_IN_PLACE : out, N, MPI_INT, root, WORLD);
  CHECK(keeps || out[1] == value(root, places[rank] + 1));

  RUN(Allgather, Iallgather, prepare(1, rank * N, N), N, own, out, N, MPI_INT, WORLD);
  check_blocks(0, 0);
  RUN(Allgatherv, Iallgatherv, prepare(1, places[rank], N), N, own, out, counts, places, MPI_INT, WORLD);
  check_blocks(1, 0);
  RUN(Alltoall, Ialltoall, prepare(1, 0, size * N), N, own, out, N, MPI_INT, WORLD);
  check_blocks(0, rank * N);
  RUN(Alltoallv, Ialltoallv, prepare(1, 0, size * N), counts, places, own, out, counts, places, MPI_INT, WORLD);
  check_blocks(1, places[rank]);
  RUN(Alltoallw, Ialltoallw, prepare(1, 0, size * N), counts, bytes, types, out, counts, bytes, types, WORLD);
  check_blocks(0, rank * N);
}

static void reductions(void) {
  RUN(Reduce, Ireduce, prepare(rank == 0, 0, N), rank == 0 ? out : NULL, N, MPI_INT, MPI_SUM, 0, WORLD);
  CHECK(rank != 0 || out[2] == sum(size, 2));
  RUN(Allreduce, Iallreduce, prepare(1, 0, N), out, N, MPI_INT, MPI_MAX, WORLD);
  CHECK(out[2] == value(size - 1, 2));
  RUN(Reduce_scatter_block, Ireduce_scatter_block, prepare(1, 0, size * N), out, N, MPI_INT, MPI_SUM, WORLD);
  CHECK(out[2] == sum(size, rank * N + 2));
  RUN(Reduce_scatter, Ireduce_scatter, prepare(1, 0, size * N), out, counts, MPI_INT, MPI_SUM, WORLD);
  CHECK(out[2] == sum(size, rank * N + 2));
  for (int i = N; in_place && i < size * N; i++) CHECK(out[i] == value(rank, i));
  RUN(Scan, Iscan, prepare(1, 0, N), out, N, MPI_INT, MPI_SUM, WORLD);
  CHECK(out[2] == sum(rank + 1, 2));
  RUN(Exscan, Iexscan, prepare(1, 0, N), rank == 0 && !in_place ? NULL : out, N, MPI_INT, MPI_SUM, WORLD);
  CHECK(rank == 0 || out[2] == sum(rank, 2));

  struct { double value; int index; } pairs[2] = {{rank, rank}, {-rank, rank}};
  RUN(Allreduce, Iallreduce, MPI_IN_PLACE, pairs, 2, MPI_DOUBLE_INT, MPI_MAXLOC, WORLD);
  CHECK(pairs[0].index == size - 1 && pairs[1].index == 0);
}

/* A number of some digits. Joining two is associative and does not commute. */
struct digits { int number, gap, scale; };
static MPI_Datatype digits_type;

static void join(void *a, void *b, int *count, MPI_Datatype *type) {
  CHECK(*type == digits_type && pthread_equal(pthread_self(), main_thread));
  for (struct digits *x = a, *y = b; x < (struct digits *)a + *count; x++, y++) {
    y->number += x->number * y->scale;
    y->scale *= x->scale;
  }
}

static void user_operator(int with_gap) {
  enum { COUNT = 5000 };
  static struct digits mine[COUNT], all[COUNT];
  MPI_Op op;
  with_gap ? MPI_Type_vector(2, 1, 2, MPI_INT, &digits_type) : MPI_Type_contiguous(3, MPI_INT, &digits_type);
  MPI_Type_commit(&digits_type);
  MPI_Op_create(join, 0, &op);
  for (int i = 0; i < COUNT; i++) mine[i] = (struct digits){(rank + i) % 10, 0, 10}, all[i].gap = -1;
  RUN(Allreduce, Iallreduce, mine, all, COUNT, digits_type, op, WORLD);
  for (int i = 0; i < COUNT; i++) {
    int want = 0;
    for (int r = 0; r < size; r++) want = 10 * want + (r + i) % 10;
    CHECK(all[i].number == want && all[i].gap == -with_gap);
  }
  MPI_Op_free(&op);
  MPI_Type_free(&digits_type);
}

/* A short collective begins late, but must go on whatever its rank does next. */
static void overlapping(void) {
  MPI_Request requests[2];
  int one = 1, totals[2], token = 0;
  for (int i = 0; i < 2; i++) MPI_Iallreduce(&one, &totals[i], 1, MPI_INT, MPI_SUM, WORLD, &requests[i]);
  MPI_Wait(&requests[rank % 2], MPI_STATUS_IGNORE);
  MPI_Wait(&requests[1 - rank % 2], MPI_STATUS_IGNORE);
  CHECK(totals[0] == size && totals[1] == size);

  MPI_Ibarrier(WORLD, &requests[0]);
  if (rank > 0) MPI_Recv(&token, 1, MPI_INT, left, 0, WORLD, MPI_STATUS_IGNORE);
  MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
  if (right > 0) MPI_Send(&token, 1, MPI_INT, right, 0, WORLD);

  /* Rank 0 stays outside the library until the last rank is through. */
  MPI_Ibarrier(WORLD, &requests[0]);
  while (rank == 0 && unlink("through") != 0) usleep(1000);
  if (rank == size - 1) MPI_Wait(&requests[0], MPI_STATUS_IGNORE), fclose(fopen("through", "w"));
  MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
}

#if MPI_VERSION >= 5
/* Ranks may start persistent collectives in different orders. */
static void persistent(void) {
  MPI_Request requests[2];
  int mine = 0, total, shared;
  MPI_Allreduce_init_c(&mine, &total, 1, MPI_INT, MPI_SUM, WORLD, MPI_INFO_NULL, &requests[0]);
  MPI_Bcast_init(&shared, 1, MPI_INT, 0, WORLD, MPI_INFO_NULL, &requests[1]);
  for (int round = 0; round < 3; round++) {
    mine = value(rank, round), shared = rank + round;
    MPI_Start(&requests[rank % 2]);
    MPI_Start(&requests[1 - rank % 2]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    CHECK(total == sum(size, round) && shared == round);
  }
  MPI_Request_free(&requests[0]);
  MPI_Request_free(&requests[1]);
}
#endif

int main(void) {
  start(MPI_THREAD_SINGLE);
  main_thread = pthread_self();
  for (blocking = 0; blocking < 2; blocking++)
    for (in_place = 0; in_place < 2; in_place++) {
      RUN(Barrier, Ibarrier, WORLD);
      movement();
      reductions();
      user_operator(in_place);
    }
  overlapping();
#if MPI_VERSION >= 5
  persistent();
#endif
  return finish();
}
