/* Fifty steps of the solver in examples/heat, on a square plate with rows of so many bytes. */
#include "bench.h"

#include <math.h>

enum { STEPS = 50 };

static int side, first, rows;
static double *wave, *now, *next;

static double *row(double *grid, long i) { return grid + i * (side + 2); }

static void update(int i) {
  const double *up = row(now, i - 1), *here = row(now, i), *down = row(now, i + 1);
  double *result = row(next, i);
  for (int j = 1; j <= side; j++) result[j] = 0.25 * (up[j] + down[j] + here[j - 1] + here[j + 1]);
}

static void step(void) {
  int above = rank > 0 ? rank - 1 : MPI_PROC_NULL, below = rank < size - 1 ? rank + 1 : MPI_PROC_NULL;
  MPI_Request halos[4];
  MPI_Status ended[4];
  MPI_Irecv(row(now, 0), side + 2, MPI_DOUBLE, above, 0, MPI_COMM_WORLD, halos);
  MPI_Irecv(row(now, rows + 1), side + 2, MPI_DOUBLE, below, 0, MPI_COMM_WORLD, halos + 1);
  MPI_Isend(row(now, 1), side + 2, MPI_DOUBLE, above, 0, MPI_COMM_WORLD, halos + 2);
  MPI_Isend(row(now, rows), side + 2, MPI_DOUBLE, below, 0, MPI_COMM_WORLD, halos + 3);
  for (int i = 2; i < rows; i++) update(i);
  MPI_Waitall(4, halos, ended);
  update(1);
  update(rows);
  double *old = now;
  now = next;
  next = old;
}

static void solve(void) {
  for (int i = 1; i <= rows; i++)
    for (int j = 0; j < side + 2; j++) row(now, i)[j] = wave[first + i] * wave[j];
  for (int done = 0; done < STEPS; done++) step();
}

double heat(long bytes) {
  side = bytes / sizeof(double);
  if (side < size) fail("%d rows are too few for %d ranks", side, size);
  first = (long)side * rank / size;
  rows = (long)side * (rank + 1) / size - first;
  size_t row_bytes = (side + 2) * sizeof(double);
  wave = allocate(row_bytes);
  now = allocate((rows + 2) * row_bytes);
  next = allocate((rows + 2) * row_bytes);
  for (int i = 1; i <= side; i++) wave[i] = sin(M_PI * i / (side + 1));

  double figure = microseconds(NULL, 0, solve), peak = pow(cos(M_PI / (side + 1)), STEPS);
  for (int i = 1; i <= rows; i++)
    for (int j = 0; j < side + 2; j++)
      if (!(fabs(row(now, i)[j] - peak * wave[first + i] * wave[j]) < 1e-10)) fail("heat: row %d, column %d is wrong", first + i, j);
  release(next);
  release(now);
  release(wave);
  return figure;
}
