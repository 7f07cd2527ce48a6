/* Error classes, handlers and texts. */
#include "check.h"

static int heard;

static void listen(MPI_Comm *comm, int *code, ...) {
  CHECK(*comm == WORLD);
  heard = *code;
}

#define FAILS(error_class, call) CHECK((heard = 0, class_of(call) == error_class && class_of(heard) == error_class))

static void check_text(int code, const char *part) {
  char text[MPI_MAX_ERROR_STRING];
  int length;
  MPI_Error_string(code, text, &length);
  CHECK(strstr(text, part) && length == (int)strlen(text));
}

int main(void) {
  start(MPI_THREAD_SINGLE);
  MPI_Errhandler handler;
  MPI_Comm_create_errhandler(listen, &handler);
  MPI_Comm_set_errhandler(WORLD, handler);
  MPI_Errhandler_free(&handler);
  CHECK(handler == MPI_ERRHANDLER_NULL);

  int data[8] = {0}, result[8];
  MPI_Request requests[2], stale;
  MPI_Status statuses[2];
  MPI_Win window;
  MPI_File file;
  FAILS(MPI_ERR_RANK, MPI_Send(data, 1, MPI_INT, size, 0, WORLD));
  FAILS(MPI_ERR_RANK, MPI_Irecv(data, 1, MPI_INT, -7, 0, WORLD, requests));
  FAILS(MPI_ERR_TAG, MPI_Isend(data, 1, MPI_INT, 0, MPI_ANY_TAG, WORLD, requests));
  FAILS(MPI_ERR_COUNT, MPI_Send(data, -1, MPI_INT, 0, 0, WORLD));
  FAILS(MPI_ERR_TYPE, MPI_Send(data, 1, MPI_DATATYPE_NULL, 0, 0, WORLD));
  FAILS(MPI_ERR_BUFFER, MPI_Send(NULL, 1, MPI_INT, 0, 0, WORLD));
  FAILS(MPI_ERR_BUFFER, MPI_Bsend(data, 1, MPI_INT, 0, 0, WORLD));
  FAILS(MPI_ERR_COMM, MPI_Barrier(MPI_COMM_NULL));
  FAILS(MPI_ERR_ARG, MPI_Comm_rank(WORLD, NULL));
  FAILS(MPI_ERR_ROOT, MPI_Bcast(data, 1, MPI_INT, size, WORLD));
  FAILS(MPI_ERR_OP, MPI_Allreduce(data, result, 1, MPI_FLOAT, MPI_BXOR, WORLD));
  FAILS(MPI_ERR_UNSUPPORTED_OPERATION, MPI_Win_create(data, 8, 1, MPI_INFO_NULL, WORLD, &window));
  CHECK(MPI_File_open(WORLD, "none", MPI_MODE_RDONLY, MPI_INFO_NULL, &file) == MPI_ERR_UNSUPPORTED_OPERATION);

  MPI_Isend(data, 8, MPI_INT, right, 0, WORLD, &requests[0]);
  MPI_Irecv(result, 4, MPI_INT, left, 0, WORLD, &requests[1]);
  stale = requests[1];
  FAILS(MPI_ERR_IN_STATUS, MPI_Waitall(2, requests, statuses));
  CHECK(statuses[0].MPI_ERROR == MPI_SUCCESS && statuses[1].MPI_ERROR == MPI_ERR_TRUNCATE);
  check_text(heard, "32 bytes were sent, and the buffer holds 16");
  FAILS(MPI_ERR_REQUEST, MPI_Wait(&stale, MPI_STATUS_IGNORE));

  /* An answer that C has cached must not outlive its handle. */
  MPI_Comm comm, freed;
  MPI_Comm_dup(MPI_COMM_SELF, &comm);
  freed = comm;
  MPI_Comm_size(comm, result);
  MPI_Comm_free(&comm);
  FAILS(MPI_ERR_COMM, MPI_Comm_size(freed, result));

  int error_class, code;
  MPI_Add_error_class(&error_class);
  MPI_Add_error_code(error_class, &code);
  MPI_Add_error_string(code, "the mesh is tangled");
  MPI_Comm_call_errhandler(WORLD, code);
  CHECK(heard == code && class_of(code) == error_class && error_class > MPI_ERR_LASTCODE);
  check_text(code, "tangled");
  return finish();
}
