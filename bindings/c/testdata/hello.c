/* Rank 0 prints the library's name, and the hosts of all ranks. */
#include "check.h"

int main(void) {
  start(MPI_THREAD_SINGLE);
  char version[MPI_MAX_LIBRARY_VERSION_STRING], name[MPI_MAX_PROCESSOR_NAME], names[size][MPI_MAX_PROCESSOR_NAME];
  int length;
  MPI_Get_library_version(version, &length);
  MPI_Get_processor_name(name, &length);
  MPI_Gather(name, sizeof name, MPI_CHAR, names, sizeof name, MPI_CHAR, 0, WORLD);
  if (rank == 0) printf("%s: %d ranks, the last on %s\n", version, size, names[size - 1]);
  return finish();
}
