/* Groups, communicators, attributes, info and topologies, on three ranks. */
#include "check.h"

static void groups(void) {
  MPI_Group all, reversed, none;
  MPI_Comm made;
  int translated[2], likeness, place;
  MPI_Comm_group(WORLD, &all);
  MPI_Group_range_incl(all, 1, (int[][3]){{2, 0, -1}}, &reversed);
  MPI_Group_translate_ranks(all, 2, (int[]){0, MPI_PROC_NULL}, reversed, translated);
  CHECK(translated[0] == 2 && translated[1] == MPI_PROC_NULL);
  MPI_Comm_create(WORLD, reversed, &made);
  MPI_Comm_compare(WORLD, made, &likeness);
  MPI_Comm_rank(made, &place);
  CHECK(likeness == MPI_SIMILAR && place == 2 - rank);
  MPI_Group_difference(all, reversed, &none);
  CHECK(none == MPI_GROUP_EMPTY);
  CHECK(class_of(MPI_Group_incl(all, 2, (int[]){1, 1}, &none)) == MPI_ERR_RANK);
}

static int count_deletion(MPI_Comm comm, int keyval, void *value, void *state) {
  (void)comm, (void)keyval;
  *(long *)state += (long)value;
  return MPI_SUCCESS;
}

static long deleted;

static void attributes(void) {
  int key, found, *limit;
  void *value;
  MPI_Comm dup;
  MPI_Comm_create_keyval(MPI_COMM_DUP_FN, count_deletion, &key, &deleted);
  MPI_Comm_set_attr(MPI_COMM_SELF, key, (void *)1);
  MPI_Comm_set_attr(MPI_COMM_SELF, key, (void *)10);
  MPI_Comm_dup(MPI_COMM_SELF, &dup);
  MPI_Comm_get_attr(dup, key, &value, &found);
  CHECK(found && value == (void *)10 && deleted == 1);
  CHECK(class_of(MPI_Type_get_attr(MPI_INT, key, &value, &found)) == MPI_ERR_KEYVAL);
  MPI_Comm_free_keyval(&key);
  MPI_Comm_free(&dup);
  CHECK(key == MPI_KEYVAL_INVALID && deleted == 11);
  MPI_Comm_get_attr(WORLD, MPI_TAG_UB, &limit, &found);
  CHECK(found && *limit >= 32767);
  CHECK(class_of(MPI_Comm_set_attr(WORLD, MPI_TAG_UB, NULL)) == MPI_ERR_KEYVAL);
}

static void hints(void) {
  MPI_Info info;
  char text[MPI_MAX_INFO_KEY + 1];
  int found;
  MPI_Info_create(&info);
  MPI_Info_set(info, "colour", "orange");
  MPI_Info_get(info, "colour", 2, text, &found);
  CHECK(found && strcmp(text, "or") == 0);
  MPI_Info_get_nthkey(info, 0, text);
  CHECK(strcmp(text, "colour") == 0 && class_of(MPI_Info_delete(info, "shape")) == MPI_ERR_INFO_NOKEY);
  MPI_Info_free(&info);
  MPI_Info_get(MPI_INFO_ENV, "maxprocs", 9, text, &found);
  CHECK(found && atoi(text) == size);
}

static void topologies(void) {
  MPI_Comm line, ring;
  MPI_Request request;
  int lengths[] = {0, 0, 0}, behind, ahead, got[] = {-9, -9}, kind, weighted;
  MPI_Dims_create(5040, 3, lengths);
  CHECK(lengths[0] == 21 && lengths[1] == 16 && lengths[2] == 15);
  MPI_Cart_create(WORLD, 1, (int[]){2}, (int[]){0}, 1, &line);
  CHECK((line == MPI_COMM_NULL) == (rank == 2));
  if (rank < 2) {
    MPI_Cart_shift(line, 0, 1, &behind, &ahead);
    CHECK((rank ? ahead : behind) == MPI_PROC_NULL && (rank ? behind : ahead) == 1 - rank);
    MPI_Ineighbor_allgather(&rank, 1, MPI_INT, got, 1, MPI_INT, line, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK(got[rank] == -9 && got[1 - rank] == 1 - rank);
  }
  int *volatile no_weights = MPI_UNWEIGHTED; /* the compiler would warn that it points to nothing */
  MPI_Dist_graph_create(WORLD, 1, &rank, (int[]){1}, &right, no_weights, MPI_INFO_NULL, 0, &ring);
  MPI_Topo_test(ring, &kind);
  MPI_Dist_graph_neighbors_count(ring, &behind, &ahead, &weighted);
  MPI_Neighbor_alltoall(&rank, 1, MPI_INT, got, 1, MPI_INT, ring);
  CHECK(kind == MPI_DIST_GRAPH && behind == 1 && ahead == 1 && !weighted && got[0] == left);
  CHECK(class_of(MPI_Cartdim_get(ring, &kind)) == MPI_ERR_TOPOLOGY);
}

static void intercommunicators(void) {
  MPI_Comm side, inter, merged;
  int value = rank, place;
  MPI_Comm_split(WORLD, rank == 2, 0, &side);
  MPI_Intercomm_create(side, 0, WORLD, rank == 2 ? 0 : 2, 5, &inter);
  MPI_Bcast(&value, 1, MPI_INT, (int[]){MPI_PROC_NULL, MPI_ROOT, 1}[rank], inter);
  CHECK(value == (rank > 0));
  MPI_Intercomm_merge(inter, rank < 2, &merged);
  MPI_Comm_rank(merged, &place);
  CHECK(place == right);
  CHECK(class_of(MPI_Comm_remote_size(merged, &place)) == MPI_ERR_COMM);
}

int main(void) {
  start(MPI_THREAD_SINGLE);
  MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
  MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
  groups();
  attributes();
  hints();
  topologies();
  intercommunicators();
  finish();
  return deleted != 21; /* MPI_Finalize deletes the attributes of MPI_COMM_SELF */
}
