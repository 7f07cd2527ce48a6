/* Point-to-point calls, around a ring. */
#include "check.h"

enum { LONG = 1 << 18 };
static int out[LONG], in[LONG];

static void check_message(MPI_Status *status, int tag, int count) {
  int received;
  MPI_Get_count(status, MPI_INT, &received);
  CHECK(status->MPI_SOURCE == left && status->MPI_TAG == tag && received == count);
  for (int i = 0; i < count; i++) CHECK(in[i] == left + i);
  memset(in, 0, sizeof in);
}

static void modes(int count) {
  int (*blocking[])(const void *, int, MPI_Datatype, int, int, MPI_Comm) = {MPI_Send, MPI_Ssend, MPI_Rsend, MPI_Bsend};
  typedef int starter(const void *, int, MPI_Datatype, int, int, MPI_Comm, MPI_Request *);
  starter *immediate[] = {MPI_Isend, MPI_Issend, MPI_Irsend, MPI_Ibsend};
  starter *persistent[] = {MPI_Send_init, MPI_Ssend_init, MPI_Rsend_init, MPI_Bsend_init};
  for (int mode = 0; mode < 4; mode++) {
    MPI_Request requests[2];
    MPI_Status statuses[2];
    MPI_Recv_init(in, LONG, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &requests[0]);
    for (int form = 0; form < 3; form++) {
      MPI_Start(&requests[0]);
      MPI_Barrier(WORLD);
      requests[1] = MPI_REQUEST_NULL;
      if (form == 0) blocking[mode](out, count, MPI_INT, right, mode, WORLD);
      if (form == 1) immediate[mode](out, count, MPI_INT, right, mode, WORLD, &requests[1]);
      if (form == 2) persistent[mode](out, count, MPI_INT, right, mode, WORLD, &requests[1]), MPI_Start(&requests[1]);
      MPI_Waitall(2, requests, statuses);
      check_message(&statuses[0], mode, count);
      CHECK((requests[1] != MPI_REQUEST_NULL) == (form == 2));
    }
    MPI_Request_free(&requests[0]);
    MPI_Request_free(&requests[1]);
  }
}

static void probes(void) {
  MPI_Request sends[2];
  MPI_Status status;
  MPI_Message message;
  int flag;
  MPI_Isend(out, 5, MPI_INT, right, 1, WORLD, &sends[0]);
  MPI_Isend(out, LONG, MPI_INT, right, 2, WORLD, &sends[1]);
  MPI_Probe(left, 2, WORLD, &status);
  MPI_Mprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &message, &status);
  MPI_Iprobe(left, 1, WORLD, &flag, MPI_STATUS_IGNORE);
  CHECK(!flag);
  MPI_Mrecv(in, 5, MPI_INT, &message, &status);
  CHECK(message == MPI_MESSAGE_NULL);
  check_message(&status, 1, 5);
  MPI_Recv(in, LONG, MPI_INT, left, 2, WORLD, &status);
  check_message(&status, 2, LONG);
  MPI_Waitall(2, sends, MPI_STATUSES_IGNORE);

  MPI_Improbe(MPI_PROC_NULL, 0, WORLD, &flag, &message, &status);
  CHECK(flag && message == MPI_MESSAGE_NO_PROC);
  MPI_Mrecv(in, 1, MPI_INT, &message, &status);
  CHECK(status.MPI_SOURCE == MPI_PROC_NULL && status.MPI_TAG == MPI_ANY_TAG);
}

static void several(void) {
  MPI_Request requests[3] = {MPI_REQUEST_NULL};
  MPI_Status statuses[3];
  int index, flag, count, indices[3];
  MPI_Irecv(&in[0], 1, MPI_INT, left, 10, WORLD, &requests[1]);
  MPI_Irecv(&in[1], 1, MPI_INT, left, 11, WORLD, &requests[2]);
  MPI_Testany(3, requests, &index, &flag, statuses);
  CHECK(!flag && index == MPI_UNDEFINED);
  MPI_Barrier(WORLD);
  MPI_Send(out, 1, MPI_INT, right, 11, WORLD);
  do MPI_Request_get_status(requests[2], &flag, statuses); while (!flag);
  MPI_Testall(3, requests, &flag, statuses);
  CHECK(!flag && requests[2] != MPI_REQUEST_NULL);
  MPI_Waitsome(3, requests, &count, indices, statuses);
  CHECK(count == 1 && indices[0] == 2 && statuses[0].MPI_TAG == 11);

  MPI_Cancel(&requests[1]);
  MPI_Waitany(3, requests, &index, statuses);
  MPI_Test_cancelled(statuses, &flag);
  CHECK(index == 1 && flag);
  MPI_Testsome(3, requests, &count, indices, statuses);
  CHECK(count == MPI_UNDEFINED);
}

/* Only the last of many requests can complete. */
static void many(void) {
  enum { MANY = 40 };
  MPI_Request requests[MANY];
  int index, flag;
  for (int i = 0; i < MANY; i++) MPI_Irecv(&in[i], 1, MPI_INT, left, 100 + i, WORLD, &requests[i]);
  MPI_Send(out, 1, MPI_INT, right, 100 + MANY - 1, WORLD);
  do MPI_Testany(MANY, requests, &index, &flag, MPI_STATUS_IGNORE); while (!flag);
  CHECK(index == MANY - 1 && in[index] == left);
  for (int i = 0; i < MANY - 1; i++) MPI_Cancel(&requests[i]);
  MPI_Waitall(MANY, requests, MPI_STATUSES_IGNORE);
}

static int query(void *freed, MPI_Status *status) {
  status->MPI_TAG = 42;
  MPI_Status_set_elements(status, MPI_INT, 3);
  return MPI_Status_set_cancelled(status, *(int *)freed);
}
static int release(void *freed) { return ++*(int *)freed, MPI_SUCCESS; }
static int cancel(void *freed, int complete) { return (void)freed, (void)complete, MPI_SUCCESS; }

static void generalized(void) {
  MPI_Request request, copy;
  MPI_Status status;
  int freed = 0, flag, count;
  MPI_Grequest_start(query, release, cancel, &freed, &request);
  MPI_Test(&request, &flag, &status);
  CHECK(!flag);
  MPI_Grequest_complete(request);
  MPI_Test(&request, &flag, &status);
  MPI_Get_count(&status, MPI_INT, &count);
  CHECK(flag && freed == 1 && status.MPI_TAG == 42 && count == 3);

  MPI_Grequest_start(query, release, cancel, &freed, &request);
  copy = request;
  MPI_Request_free(&request);
  CHECK(freed == 1);
  MPI_Grequest_complete(copy);
  CHECK(freed == 2);
}

int main(void) {
  start(MPI_THREAD_SINGLE);
  for (int i = 0; i < LONG; i++) out[i] = rank + i;
  int room = 4 * (sizeof out + MPI_BSEND_OVERHEAD);
  void *attached = malloc(room), *detached;
  MPI_Buffer_attach(attached, room);
  modes(0);
  modes(3);
  modes(LONG);
  MPI_Buffer_detach(&detached, &room);
  CHECK(detached == attached);

  MPI_Status status;
  memcpy(in, out, sizeof in);
  MPI_Sendrecv_replace(in, LONG, MPI_INT, right, 7, left, 7, WORLD, &status);
  check_message(&status, 7, LONG);
  probes();
  several();
  many();
  generalized();
  CHECK(MPI_Comm_f2c(MPI_Comm_c2f(WORLD)) == WORLD);

#if MPI_VERSION >= 5
  MPI_Request request;
  MPI_Count large;
  MPI_Isendrecv_c(out, LONG, MPI_INT, right, 8, in, LONG, MPI_INT, left, 8, WORLD, &request);
  MPI_Wait(&request, &status);
  check_message(&status, 8, LONG);

  MPI_Comm_attach_buffer(WORLD, MPI_BUFFER_AUTOMATIC, 0);
  MPI_Bsend(out, LONG, MPI_INT, right, 9, WORLD);
  MPI_Comm_iflush_buffer(WORLD, &request);
  MPI_Recv(in, LONG, MPI_INT, left, 9, WORLD, &status);
  check_message(&status, 9, LONG);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Comm_detach_buffer(WORLD, &detached, &room);
  CHECK(detached == MPI_BUFFER_AUTOMATIC);

  MPI_Status_set_elements_c(&status, MPI_BYTE, 1LL << 40);
  MPI_Get_count_c(&status, MPI_INT, &large);
  MPI_Get_count(&status, MPI_INT, &room);
  CHECK(large == 1LL << 38 && room == MPI_UNDEFINED);
#endif
  return finish();
}
