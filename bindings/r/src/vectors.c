/* Messages and collectives on the bare elements of atomic vectors. */
#include "gorun.h"

#include <sys/mman.h>

static MPI_Count width(SEXPTYPE type) {
  switch (type) {
  case RAWSXP: return 1;
  case LGLSXP:
  case INTSXP: return sizeof(int);
  case REALSXP: return sizeof(double);
  case CPLXSXP: return sizeof(Rcomplex);
  default: Rf_error("a vector of type %s has no bare elements", Rf_type2char(type));
  }
}

static MPI_Count bytes(SEXP x) { return XLENGTH(x) * width(TYPEOF(x)); }

/* For writing only to a vector that has just been made. */
static char *elements(SEXP x) { return XLENGTH(x) ? (char *)DATAPTR_RO(x) : NULL; }

/* Faulting in fresh memory by small pages takes longer than the transfer. */
SEXP fresh(SEXPTYPE type, R_xlen_t length) {
  SEXP x = Rf_allocVector(type, length);
  const uintptr_t huge = 2 << 20, start = (uintptr_t)elements(x), first = (start + huge - 1) & -huge, last = (start + bytes(x)) & -huge;
  if (first < last) madvise((void *)first, last - first, MADV_HUGEPAGE);
  return x;
}

static bool is_rank(MPI_Comm comm, SEXP wanted) {
  int rank;
  MPI_Comm_rank(comm, &rank);
  return rank == Rf_asInteger(wanted);
}

static int or_else(SEXP number, int absent) { return Rf_isNull(number) ? absent : Rf_asInteger(number); }

static SEXP describe(const MPI_Status *status, SEXP value) {
  MPI_Count size;
  MPI_Get_count_c(status, MPI_BYTE, &size);
  SEXP result = PROTECT(Rf_mkNamed(VECSXP, (const char *[]){"from", "tag", "bytes", value ? "value" : "", ""}));
  SET_VECTOR_ELT(result, 0, Rf_ScalarInteger(status->MPI_SOURCE));
  SET_VECTOR_ELT(result, 1, Rf_ScalarInteger(status->MPI_TAG));
  SET_VECTOR_ELT(result, 2, Rf_ScalarReal(size));
  if (value) SET_VECTOR_ELT(result, 3, value);
  UNPROTECT(1);
  return result;
}

SEXP send_vector(SEXP comm, SEXP x, SEXP to, SEXP tag, SEXP timeout) {
  check(MPI_Send_c(elements(x), bytes(x), MPI_BYTE, Rf_asInteger(to), Rf_asInteger(tag), begin(comm, timeout)));
  return R_NilValue;
}

SEXP probe(SEXP comm, SEXP from, SEXP tag, SEXP timeout) {
  MPI_Status status;
  check(MPI_Probe(or_else(from, MPI_ANY_SOURCE), or_else(tag, MPI_ANY_TAG), begin(comm, timeout), &status));
  return describe(&status, NULL);
}

/* It claims nothing until the vector exists, so that an error leaves the message for another call. */
static SEXP receive(MPI_Comm comm, SEXPTYPE type, SEXP from, SEXP tag) {
  MPI_Status status;
  MPI_Count size;
  check(MPI_Probe(or_else(from, MPI_ANY_SOURCE), or_else(tag, MPI_ANY_TAG), comm, &status));
  MPI_Get_count_c(&status, MPI_BYTE, &size);
  if (size % width(type) != 0)
    Rf_error("rank %d sent %lld bytes, which is no whole number of %s elements", status.MPI_SOURCE, (long long)size, Rf_type2char(type));
  SEXP x = PROTECT(fresh(type, size / width(type)));
  check(MPI_Recv_c(elements(x), size, MPI_BYTE, status.MPI_SOURCE, status.MPI_TAG, comm, &status));
  SEXP result = describe(&status, x);
  UNPROTECT(1);
  return result;
}

SEXP recv_vector(SEXP comm, SEXP like, SEXP from, SEXP tag, SEXP timeout) {
  return receive(begin(comm, timeout), TYPEOF(like), from, tag);
}

struct exchange {
  MPI_Comm comm;
  MPI_Request sending;
  SEXP x, from, tag;
};

static SEXP finish_exchange(void *data) {
  struct exchange *e = data;
  SEXP result = PROTECT(receive(e->comm, TYPEOF(e->x), e->from, e->tag));
  check(MPI_Wait(&e->sending, MPI_STATUS_IGNORE));
  UNPROTECT(1);
  return result;
}

/* After an error R may free the vector, so the library must be done with it. */
static void withdraw_exchange(void *data) {
  struct exchange *e = data;
  if (e->sending == MPI_REQUEST_NULL) return;
  MPI_Cancel(&e->sending);
  MPI_Wait(&e->sending, MPI_STATUS_IGNORE);
}

SEXP sendrecv_vector(SEXP comm, SEXP x, SEXP to, SEXP from, SEXP tag, SEXP timeout) {
  struct exchange e = {begin(comm, timeout), MPI_REQUEST_NULL, x, from, tag};
  check(MPI_Isend_c(elements(x), bytes(x), MPI_BYTE, Rf_asInteger(to), Rf_asInteger(tag), e.comm, &e.sending));
  return R_ExecWithCleanup(finish_exchange, &e, withdraw_exchange, &e);
}

SEXP barrier(SEXP comm, SEXP timeout) {
  check(MPI_Barrier(begin(comm, timeout)));
  return R_NilValue;
}

static SEXP shaped_like(SEXP x) {
  SEXP result = PROTECT(fresh(TYPEOF(x), XLENGTH(x)));
  SHALLOW_DUPLICATE_ATTRIB(result, x);
  UNPROTECT(1);
  return result;
}

SEXP bcast_vector(SEXP comm, SEXP x, SEXP root, SEXP timeout) {
  MPI_Comm c = begin(comm, timeout);
  SEXP result = PROTECT(is_rank(c, root) ? x : shaped_like(x));
  check(MPI_Bcast_c(elements(result), bytes(result), MPI_BYTE, Rf_asInteger(root), c));
  UNPROTECT(1);
  return result;
}

static bool is(SEXP kind, const char *name) { return strcmp(CHAR(Rf_asChar(kind)), name) == 0; }

/* x is double or complex. */
SEXP reduce_vector(SEXP comm, SEXP kind, SEXP x, SEXP op, SEXP root, SEXP timeout) {
  MPI_Comm c = begin(comm, timeout);
  MPI_Op how = is(op, "sum") ? MPI_SUM : is(op, "prod") ? MPI_PROD : is(op, "min") ? MPI_MIN : MPI_MAX;
  MPI_Datatype type = TYPEOF(x) == CPLXSXP ? MPI_C_DOUBLE_COMPLEX : MPI_DOUBLE;
  if (is(kind, "reduce") && !is_rank(c, root)) {
    check(MPI_Reduce_c(elements(x), NULL, XLENGTH(x), type, how, Rf_asInteger(root), c));
    return R_NilValue;
  }
  SEXP result = PROTECT(shaped_like(x));
  check(is(kind, "allreduce") ? MPI_Allreduce_c(elements(x), elements(result), XLENGTH(x), type, how, c)
        : is(kind, "scan")    ? MPI_Scan_c(elements(x), elements(result), XLENGTH(x), type, how, c)
                              : MPI_Reduce_c(elements(x), elements(result), XLENGTH(x), type, how, Rf_asInteger(root), c));
  UNPROTECT(1);
  return result;
}

/* Returns a vector of x's type. Each rank's part has the given number of elements. */
SEXP move(SEXP comm, SEXP kind, SEXP x, SEXP part, SEXP root, SEXP timeout) {
  MPI_Comm c = begin(comm, timeout);
  int size, from = Rf_asInteger(root);
  MPI_Comm_size(c, &size);
  R_xlen_t length = Rf_asReal(part), parts = is(kind, "scatter") ? 1 : is(kind, "gather") && !is_rank(c, root) ? 0 : size;
  SEXP result = PROTECT(fresh(TYPEOF(x), parts * length));
  MPI_Count n = length * width(TYPEOF(x));
  char *src = elements(x), *dst = elements(result);
  check(is(kind, "gather")      ? MPI_Gather_c(src, n, MPI_BYTE, dst, n, MPI_BYTE, from, c)
        : is(kind, "scatter")   ? MPI_Scatter_c(src, n, MPI_BYTE, dst, n, MPI_BYTE, from, c)
        : is(kind, "allgather") ? MPI_Allgather_c(src, n, MPI_BYTE, dst, n, MPI_BYTE, c)
                                : MPI_Alltoall_c(src, n, MPI_BYTE, dst, n, MPI_BYTE, c));
  UNPROTECT(1);
  return result;
}

/* The addresses of raw vectors, as distances from the lowest, so that they need not be joined. */
static char *locate(SEXP parts, MPI_Aint **distances) {
  char *lowest = NULL;
  *distances = (MPI_Aint *)R_alloc(XLENGTH(parts) + 1, sizeof **distances);
  for (R_xlen_t i = 0; i < XLENGTH(parts); i++) {
    char *start = elements(VECTOR_ELT(parts, i));
    if (start && (!lowest || start < lowest)) lowest = start;
  }
  for (R_xlen_t i = 0; i < XLENGTH(parts); i++) {
    char *start = elements(VECTOR_ELT(parts, i));
    (*distances)[i] = start ? (uintptr_t)start - (uintptr_t)lowest : 0;
  }
  return lowest;
}

/* Takes a list of raw vectors, and returns the list of those that came. The lengths travel first. */
SEXP move_ragged(SEXP comm, SEXP kind, SEXP parts, SEXP root, SEXP timeout) {
  SEXP lengths = PROTECT(Rf_allocVector(RAWSXP, XLENGTH(parts) * sizeof(MPI_Count)));
  MPI_Count *sent = (MPI_Count *)RAW(lengths);
  for (R_xlen_t i = 0; i < XLENGTH(parts); i++) sent[i] = XLENGTH(VECTOR_ELT(parts, i));
  SEXP one = PROTECT(Rf_ScalarReal(sizeof(MPI_Count))), announced = PROTECT(move(comm, kind, lengths, one, root, timeout));
  const MPI_Count *received = (MPI_Count *)RAW(announced);

  SEXP result = PROTECT(Rf_allocVector(VECSXP, XLENGTH(announced) / sizeof(MPI_Count)));
  for (R_xlen_t i = 0; i < XLENGTH(result); i++) SET_VECTOR_ELT(result, i, fresh(RAWSXP, received[i]));
  MPI_Aint *from, *to;
  char *src = locate(parts, &from), *dst = locate(result, &to);
  MPI_Comm c = begin(comm, timeout);
  check(is(kind, "gather")      ? MPI_Gatherv_c(src, sent[0], MPI_BYTE, dst, received, to, MPI_BYTE, Rf_asInteger(root), c)
        : is(kind, "scatter")   ? MPI_Scatterv_c(src, sent, from, MPI_BYTE, dst, received[0], MPI_BYTE, Rf_asInteger(root), c)
        : is(kind, "allgather") ? MPI_Allgatherv_c(src, sent[0], MPI_BYTE, dst, received, to, MPI_BYTE, c)
                                : MPI_Alltoallv_c(src, sent, from, MPI_BYTE, dst, received, to, MPI_BYTE, c));
  UNPROTECT(4);
  return result;
}

/* Returns the root's raw vector. Its length travels first. */
SEXP bcast_raw(SEXP comm, SEXP x, SEXP root, SEXP timeout) {
  MPI_Comm c = begin(comm, timeout);
  MPI_Count length = XLENGTH(x);
  check(MPI_Bcast(&length, 1, MPI_INT64_T, Rf_asInteger(root), c));
  SEXP result = PROTECT(is_rank(c, root) ? x : fresh(RAWSXP, length));
  check(MPI_Bcast_c(elements(result), length, MPI_BYTE, Rf_asInteger(root), c));
  UNPROTECT(1);
  return result;
}
