/* Spawns copies of itself, talks to them in every way, and parts from them. */
#include "check.h"

#include <unistd.h>

static void meet_at_port(MPI_Comm merged, int is_parent) {
  char port[MPI_MAX_PORT_NAME] = "";
  MPI_Comm met;
  if (is_parent && rank == 0) {
    MPI_Open_port(MPI_INFO_NULL, port);
    MPI_Publish_name("meeting", MPI_INFO_NULL, port);
  }
  MPI_Barrier(merged);
  if (is_parent) {
    MPI_Comm_accept(port, MPI_INFO_NULL, 0, WORLD, &met);
  } else {
    MPI_Lookup_name("meeting", MPI_INFO_NULL, port);
    MPI_Comm_connect(port, MPI_INFO_NULL, size - 1, WORLD, &met);
  }
  int theirs, one = 1, counted;
  MPI_Comm_remote_size(met, &theirs);
  MPI_Allreduce(&one, &counted, 1, MPI_INT, MPI_SUM, met);
  CHECK(counted == theirs);
  MPI_Comm_disconnect(&met);
  if (is_parent && rank == 0) {
    MPI_Unpublish_name("meeting", MPI_INFO_NULL, port);
    CHECK(class_of(MPI_Lookup_name("meeting", MPI_INFO_NULL, port)) == MPI_ERR_NAME);
    MPI_Close_port(port);
  }
}

enum { LONG = 1 << 20 };
static char message[LONG];

static void be_child(MPI_Comm parent, char **argv) {
  int *program, found;
  char folder[16];
  MPI_Comm merged;
  MPI_Comm_get_attr(WORLD, MPI_APPNUM, &program, &found);
  CHECK(size == 3 && found && *program == (rank == 2));
  CHECK(strcmp(argv[1], *program ? "two words" : "first") == 0);
  CHECK(!*program || (strcmp(getcwd(folder, sizeof folder), "/") == 0 && strcmp(getenv("SPAWNED"), "yes") == 0));
  MPI_Intercomm_merge(parent, 1, &merged);
  meet_at_port(merged, 0);
  MPI_Comm_free(&merged);

  /* Disconnecting is the only sign that a freed request has finished. */
  MPI_Request request;
  MPI_Irecv(message, LONG, MPI_CHAR, 0, 0, parent, &request);
  MPI_Request_free(&request);
  MPI_Comm_disconnect(&parent);
  CHECK(message[0] == 'x' && message[LONG - 1] == 'x');
  MPI_Comm_get_parent(&parent);
  CHECK(parent == MPI_COMM_NULL);
  MPI_Finalize();
}

static void be_parent(char *self) {
  MPI_Comm children, merged;
  int codes[3], *universe, found, merged_rank;
  MPI_Comm_get_attr(WORLD, MPI_UNIVERSE_SIZE, &universe, &found);
  CHECK(found && *universe >= size);
  CHECK(class_of(MPI_Comm_spawn("/no/such/program", MPI_ARGV_NULL, 2, MPI_INFO_NULL, 0, WORLD, &children, codes)) == MPI_ERR_SPAWN);
  CHECK(rank != 0 || class_of(codes[1]) == MPI_ERR_SPAWN);

  MPI_Info hints[2] = {MPI_INFO_NULL};
  MPI_Info_create(&hints[1]);
  MPI_Info_set(hints[1], "wdir", "/");
  MPI_Info_set(hints[1], "env", "SPAWNED=yes");
  char **arguments[] = {(char *[]){"first", NULL}, (char *[]){"two words", NULL}};
  CHECK(MPI_Comm_spawn_multiple(2, (char *[]){self, self}, arguments, (int[]){2, 1}, hints, size - 1, WORLD, &children, codes) == 0);
  CHECK(codes[0] == MPI_SUCCESS && codes[2] == MPI_SUCCESS);
  MPI_Intercomm_merge(children, 0, &merged);
  MPI_Comm_rank(merged, &merged_rank);
  CHECK(merged_rank == rank);
  meet_at_port(merged, 1);
  MPI_Comm_free(&merged);

  memset(message, 'x', LONG);
  for (int child = 0; child < 3 && rank == 0; child++) {
    MPI_Request request;
    MPI_Isend(message, LONG, MPI_CHAR, child, 0, children, &request);
    MPI_Request_free(&request);
  }
  MPI_Comm_disconnect(&children);
  CHECK(children == MPI_COMM_NULL);
  memset(message, 0, LONG);
  finish();
}

int main(int argc, char **argv) {
  (void)argc;
  MPI_Comm parent;
  start(MPI_THREAD_SINGLE);
  MPI_Comm_get_parent(&parent);
  if (parent != MPI_COMM_NULL) {
    be_child(parent, argv);
    return 0;
  }
  MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
  be_parent(argv[0]);
}
