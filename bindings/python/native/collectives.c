/* Collectives. Lengths are checked here, since the library cannot see where a buffer ends. */
#include "native.h"

FUNCTION(barrier) {
  call c;
  begin(&c, args[0], args[1]);
  WAIT(&c, MPI_Barrier(c.comm));
  return end(&c, Py_NewRef(Py_None));
}

bool is_root(call *c, int root) {
  int rank = MPI_PROC_NULL;
  if (!c->failed) MPI_Comm_rank(c->comm, &rank);
  return rank == root;
}

int size_of(call *c) {
  int size = 1;
  if (!c->failed) MPI_Comm_size(c->comm, &size);
  return size;
}

static void expect_length(call *c, const Py_buffer *out, Py_ssize_t bytes) {
  if (out->len != bytes) fail(c, PyExc_ValueError, "out has %zd bytes, and the result has %zd", out->len, bytes);
}

/* Returns the bytes in each rank's part. */
static Py_ssize_t divide(call *c, const Py_buffer *whole) {
  Py_ssize_t elements = whole->len / whole->itemsize, ranks = size_of(c);
  if (elements % ranks != 0) fail(c, PyExc_ValueError, "cannot divide %zd elements among %zd ranks", elements, ranks);
  return whole->len / ranks;
}

FUNCTION(bcast) {
  call c;
  begin(&c, args[0], args[3]);
  int root = integer(&c, args[2]);
  const Py_buffer *view = borrow(&c, args[1], is_root(&c, root) ? READ : WRITE);
  WAIT(&c, MPI_Bcast_c(view->buf, view->len, MPI_BYTE, root, c.comm));
  return end(&c, Py_NewRef(Py_None));
}

FUNCTION(reduce) {
  call c;
  begin(&c, args[0], args[6]);
  enum reduction kind = integer(&c, args[1]);
  const Py_buffer *src = borrow(&c, args[2], READ), *dst = borrow(&c, args[3], WRITE);
  MPI_Op op = (MPI_Op)(intptr_t)integer(&c, args[4]);
  int root = integer(&c, args[5]);
  MPI_Datatype type = element_type(&c, src);
  Py_ssize_t bytes = kind == REDUCE_SCATTER ? divide(&c, src) : src->len, n = bytes / src->itemsize;
  if (kind != REDUCE || is_root(&c, root)) {
    if (element_type(&c, dst) != type) fail(&c, PyExc_TypeError, "out has another element type than the source");
    expect_length(&c, dst, bytes);
  }
  const void *from = src->buf == dst->buf && src->len > 0 ? MPI_IN_PLACE : src->buf;
  WAIT(&c, kind == ALLREDUCE ? MPI_Allreduce_c(from, dst->buf, n, type, op, c.comm)
           : kind == REDUCE  ? MPI_Reduce_c(from, dst->buf, n, type, op, root, c.comm)
           : kind == SCAN    ? MPI_Scan_c(from, dst->buf, n, type, op, c.comm)
           : kind == EXSCAN  ? MPI_Exscan_c(from, dst->buf, n, type, op, c.comm)
                             : MPI_Reduce_scatter_block_c(from, dst->buf, n, type, op, c.comm));
  return end(&c, Py_NewRef(Py_None));
}

void move_equal_parts(call *c, enum movement kind, const void *src, void *dst, MPI_Count part, int root) {
  WAIT(c, kind == GATHER      ? MPI_Gather_c(src, part, MPI_BYTE, dst, part, MPI_BYTE, root, c->comm)
          : kind == SCATTER   ? MPI_Scatter_c(src, part, MPI_BYTE, dst, part, MPI_BYTE, root, c->comm)
          : kind == ALLGATHER ? MPI_Allgather_c(src, part, MPI_BYTE, dst, part, MPI_BYTE, c->comm)
                              : MPI_Alltoall_c(src, part, MPI_BYTE, dst, part, MPI_BYTE, c->comm));
}

FUNCTION(move) {
  call c;
  begin(&c, args[0], args[5]);
  enum movement kind = integer(&c, args[1]);
  const Py_buffer *src = borrow(&c, args[2], READ), *dst = borrow(&c, args[3], WRITE);
  int root = integer(&c, args[4]);
  Py_ssize_t part = src->len;
  if (kind == ALLGATHER || (kind == GATHER && is_root(&c, root))) {
    expect_length(&c, dst, part * size_of(&c));
  } else if (kind == ALLTOALL) {
    part = divide(&c, src);
    expect_length(&c, dst, src->len);
  } else if (kind == SCATTER) {
    if (is_root(&c, root)) expect_length(&c, dst, divide(&c, src));
    part = dst->len;
  }
  move_equal_parts(&c, kind, kind == ALLTOALL && src->buf == dst->buf ? MPI_IN_PLACE : src->buf, dst->buf, part, root);
  return end(&c, Py_NewRef(Py_None));
}
