/* The library as a guest in someone else's process: loading, signals and fork. */
#define _GNU_SOURCE
#include <signal.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "check.h"

static int core_is_loaded(void) {
  char line[4096];
  int found = 0;
  FILE *maps = fopen("/proc/self/maps", "r");
  while (fgets(line, sizeof line, maps)) found |= strstr(line, "libgorun.so") != NULL;
  fclose(maps);
  return found;
}

static volatile sig_atomic_t alarms, strays;

/* It uses more stack than a goroutine has. */
static void on_alarm(int number) {
  volatile char scratch[12000];
  for (size_t i = 0; i < sizeof scratch; i += 8) scratch[i] = number;
  alarms++;
  strays += gettid() != getpid();
}

int main(void) {
  int flag, version, subversion, status;
  MPI_Initialized(&flag);
  MPI_Get_version(&version, &subversion);
  CHECK(!flag && version >= 3 && MPI_Wtime() > 0 && !core_is_loaded());
  start(MPI_THREAD_FUNNELED);
  CHECK(core_is_loaded());

  signal(SIGALRM, on_alarm);
  setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL);
  for (int received; alarms < 500;) {
    MPI_Sendrecv(&rank, 1, MPI_INT, 0, 0, &received, 1, MPI_INT, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
    CHECK(received == rank);
  }
  setitimer(ITIMER_REAL, &(struct itimerval){{0, 0}, {0, 0}}, NULL);
  CHECK(strays == 0);

  if (fork() == 0) {
    MPI_Finalized(&flag);
    exit(flag && MPI_Barrier(WORLD) == MPI_ERR_OTHER && MPI_Comm_rank(WORLD, &flag) == MPI_ERR_OTHER ? 7 : 1);
  }
  wait(&status);
  CHECK(WIFEXITED(status) && WEXITSTATUS(status) == 7);

  for (MPI_Aint bytes = 0; bytes < 1 << 22; bytes = 64 * bytes + 8) {
    char *memory;
    MPI_Alloc_mem(bytes, MPI_INFO_NULL, &memory);
    memset(memory, rank + 1, bytes);
    MPI_Bcast(memory, bytes, MPI_BYTE, 0, WORLD);
    CHECK(bytes == 0 || memory[bytes - 1] == 1);
    MPI_Free_mem(memory);
  }
  return finish();
}
