/* Derived datatypes: in messages, packed, and taken apart again. */
#include "check.h"

#include <stddef.h>

static MPI_Datatype committed(MPI_Datatype type) {
  MPI_Type_commit(&type);
  return type;
}

static void columns(void) {
  enum { ROWS = 20001 };
  static double in[ROWS][3], out[ROWS][5];
  MPI_Datatype narrow, wide;
  MPI_Type_vector(ROWS, 1, 3, MPI_DOUBLE, &narrow);
  MPI_Type_create_subarray(2, (int[]){ROWS, 5}, (int[]){ROWS, 1}, (int[]){0, 4}, MPI_ORDER_C, MPI_DOUBLE, &wide);
  CHECK(class_of(MPI_Send(in, 1, narrow, right, 0, WORLD)) == MPI_ERR_TYPE);
  for (int i = 0; i < ROWS; i++) in[i][1] = rank * ROWS + i;
  MPI_Request request;
  MPI_Irecv(out, 1, committed(wide), left, 0, WORLD, &request);
  MPI_Type_free(&wide);
  MPI_Send(&in[0][1], 1, committed(narrow), right, 0, WORLD);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  for (int i = 0; i < ROWS; i++) CHECK(out[i][4] == left * ROWS + i && out[i][3] == 0 && out[i][0] == 0);
  CHECK(wide == MPI_DATATYPE_NULL);
}

static void structs(void) {
  struct particle { char kind, unsent; double mass; } all[200];
  MPI_Datatype type;
  MPI_Aint lb, extent;
  MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){0, offsetof(struct particle, mass)}, (MPI_Datatype[]){MPI_CHAR, MPI_DOUBLE}, &type);
  MPI_Type_get_extent(type, &lb, &extent);
  CHECK(lb == 0 && extent == sizeof *all);
  for (int i = 0; i < 200; i++) all[i] = (struct particle){'a' + rank, rank, i + rank};
  MPI_Bcast(all, 200, committed(type), 0, WORLD);
  for (int i = 0; i < 200; i++) CHECK(all[i].kind == 'a' && all[i].unsent == rank && all[i].mass == i);
}

static void packing(void) {
  int a = 0x01020304, b = 5, position = 0;
  unsigned char packed[8];
  MPI_Aint addresses[2], at = 0;
  MPI_Datatype both;
  MPI_Get_address(&a, &addresses[0]);
  MPI_Get_address(&b, &addresses[1]);
  MPI_Type_create_hindexed_block(2, 1, addresses, MPI_INT, &both);
  CHECK(MPI_Pack(MPI_BOTTOM, 1, committed(both), packed, 7, &position, WORLD) != MPI_SUCCESS && position == 0);
  MPI_Pack(MPI_BOTTOM, 1, both, packed, 8, &position, WORLD);
  CHECK(position == 8);
  position = 4;
  MPI_Unpack(packed, 8, &position, &a, 1, MPI_INT, WORLD);
  CHECK(a == 5);
  MPI_Pack_external("external32", (int[]){0x01020304}, 1, MPI_INT, packed, 8, &at);
  CHECK(at == 4 && memcmp(packed, "\1\2\3\4", 4) == 0);
}

/* The constants among the contents differ between the ABIs. */
static void contents(void) {
  int integers, addresses, types, combiner, got[8], size_of;
  int want[] = {2, 1, 1, 9, MPI_DISTRIBUTE_CYCLIC, MPI_DISTRIBUTE_DFLT_DARG, 2, MPI_ORDER_FORTRAN};
  MPI_Datatype pair, share, old;
  MPI_Type_contiguous(2, MPI_SHORT, &pair);
  MPI_Type_create_darray(2, 1, 1, &want[3], &want[4], &want[5], &want[6], want[7], pair, &share);
  MPI_Type_free(&pair);
  MPI_Type_size(share, &size_of);
  MPI_Type_get_envelope(share, &integers, &addresses, &types, &combiner);
  CHECK(size_of == 16 && integers == 8 && addresses == 0 && types == 1 && combiner == MPI_COMBINER_DARRAY);
  MPI_Type_get_contents(share, 8, 0, 1, got, NULL, &pair);
  CHECK(memcmp(got, want, sizeof want) == 0);
  MPI_Type_get_contents(pair, 1, 0, 1, got, NULL, &old);
  CHECK(got[0] == 2 && old == MPI_SHORT);
  CHECK(MPI_Type_free(&pair) == MPI_SUCCESS && class_of(MPI_Type_free(&old)) == MPI_ERR_TYPE);
}

int main(void) {
  start(MPI_THREAD_SINGLE);
  MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
  MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
  columns();
  structs();
  packing();
  contents();
  return finish();
}
