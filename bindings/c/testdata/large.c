/* Moves more bytes than an int can count. */
#include "check.h"

int main(void) {
  const MPI_Count count = (1LL << 31) + 8;
  MPI_Count received;
  MPI_Status status;
  start(MPI_THREAD_SINGLE);
  char *data = malloc(count);
  memset(data, rank + 1, count);
  if (rank == 0) MPI_Send_c(data, count, MPI_CHAR, 1, 0, WORLD);
  if (rank == 1) {
    MPI_Recv_c(data, count, MPI_CHAR, 0, 0, WORLD, &status);
    MPI_Get_count_c(&status, MPI_CHAR, &received);
    CHECK(received == count && data[count / 2] == 1 && data[count - 1] == 1);
    data[count - 1] = 7;
  }
  MPI_Bcast_c(data, count, MPI_CHAR, 1, WORLD);
  MPI_Allreduce_c(MPI_IN_PLACE, data, count, MPI_SIGNED_CHAR, MPI_SUM, WORLD);
  CHECK(data[0] == size && data[count - 1] == 7 * size);
  return finish();
}
