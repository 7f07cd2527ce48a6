/* The last rank dies, and the others carry on without it. It needs --on-failure continue. */
#include <signal.h>

#include "check.h"
#ifndef MPICH
#include <mpi-ext.h>
#endif

static void check_victim(MPI_Group failed) {
  MPI_Group everyone;
  int count, victim;
  MPI_Comm_group(WORLD, &everyone);
  MPI_Group_size(failed, &count);
  MPI_Group_translate_ranks(failed, 1, &(int){0}, everyone, &victim);
  CHECK(count == 1 && victim == size - 1);
}

int main(void) {
  MPI_Comm survivors;
  MPI_Group failed;
  int flag, total;
  start(MPI_THREAD_SINGLE);
  MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
  if (rank == size - 1) raise(SIGKILL);
  CHECK(class_of(MPI_Recv(&flag, 1, MPI_INT, size - 1, 0, WORLD, MPI_STATUS_IGNORE)) == MPIX_ERR_PROC_FAILED);
  MPIX_Comm_get_failed(WORLD, &failed);
  check_victim(failed);

  flag = ~(1 << rank);
  CHECK(class_of(MPIX_Comm_agree(WORLD, &flag)) == MPIX_ERR_PROC_FAILED && flag == -(1 << (size - 1)));
  MPIX_Comm_failure_ack(WORLD);
  MPIX_Comm_failure_get_acked(WORLD, &failed);
  check_victim(failed);
  CHECK(MPIX_Comm_agree(WORLD, &flag) == MPI_SUCCESS);

  if (rank == 0) MPIX_Comm_revoke(WORLD);
  CHECK(class_of(MPI_Recv(&flag, 1, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE)) == MPIX_ERR_REVOKED);
#ifdef GORUN
  MPI_Request requests[2];
  CHECK(MPIX_Comm_is_revoked(WORLD, &flag) == MPI_SUCCESS && flag);
  CHECK(MPIX_Comm_ack_failed(WORLD, 0, &total) == MPI_SUCCESS && total == 1);
  flag = rank > 0;
  MPIX_Comm_iagree(WORLD, &flag, &requests[0]);
  MPIX_Comm_ishrink(WORLD, &survivors, &requests[1]);
  CHECK(MPI_Waitall(2, requests, MPI_STATUSES_IGNORE) == MPI_SUCCESS && !flag);
#else
  CHECK(MPIX_Comm_shrink(WORLD, &survivors) == MPI_SUCCESS);
#endif
  CHECK(MPI_Allreduce(&(int){1}, &total, 1, MPI_INT, MPI_SUM, survivors) == MPI_SUCCESS && total == size - 1);
  return finish();
}
