/* Blocking point-to-point calls. Every message is of MPI_BYTE. */
#include "native.h"

#include <sys/mman.h>

PyTypeObject *status_type;

PyObject *new_status(call *c, const MPI_Status *status, Py_ssize_t item_size) {
  if (c->failed) return NULL;
  MPI_Count bytes;
  MPI_Get_count_c(status, MPI_BYTE, &bytes);
  if (bytes % item_size != 0) {
    fail(c, error_type, "rank %d sent %lld bytes, which is no whole number of this array's %zd-byte elements",
         status->MPI_SOURCE, (long long)bytes, item_size);
    return NULL;
  }
  const long fields[] = {status->MPI_SOURCE, status->MPI_TAG, bytes / item_size};
  PyObject *result = PyStructSequence_New(status_type);
  for (int i = 0; result && i < 3; i++) {
    PyObject *field = PyLong_FromLong(fields[i]);
    if (field) PyStructSequence_SetItem(result, i, field);
    else Py_CLEAR(result);
  }
  return result;
}

FUNCTION(send) {
  call c;
  begin(&c, args[0], args[4]);
  const Py_buffer *src = borrow(&c, args[1], READ);
  int to = integer(&c, args[2]), tag = integer(&c, args[3]);
  WAIT(&c, MPI_Send_c(src->buf, src->len, MPI_BYTE, to, tag, c.comm));
  return end(&c, Py_NewRef(Py_None));
}

FUNCTION(recv) {
  call c;
  MPI_Status status;
  begin(&c, args[0], args[4]);
  const Py_buffer *dst = borrow(&c, args[1], WRITE);
  int from = integer(&c, args[2]), tag = integer(&c, args[3]);
  WAIT(&c, MPI_Recv_c(dst->buf, dst->len, MPI_BYTE, from, tag, c.comm, &status));
  return end(&c, new_status(&c, &status, dst->itemsize));
}

FUNCTION(sendrecv) {
  call c;
  MPI_Status status;
  begin(&c, args[0], args[6]);
  const Py_buffer *src = borrow(&c, args[1], READ), *dst = borrow(&c, args[3], WRITE);
  int to = integer(&c, args[2]), from = integer(&c, args[4]), tag = integer(&c, args[5]);
  if (src->len && dst->len && src->buf < dst->buf + dst->len && dst->buf < src->buf + src->len)
    fail(&c, PyExc_ValueError, "the two arrays of a sendrecv overlap");
  WAIT(&c, MPI_Sendrecv_c(src->buf, src->len, MPI_BYTE, to, tag, dst->buf, dst->len, MPI_BYTE, from, tag, c.comm, &status));
  return end(&c, new_status(&c, &status, dst->itemsize));
}

FUNCTION(probe) {
  call c;
  MPI_Status status;
  begin(&c, args[0], args[3]);
  int from = integer(&c, args[1]), tag = integer(&c, args[2]);
  WAIT(&c, MPI_Probe(from, tag, c.comm, &status));
  return end(&c, new_status(&c, &status, 1));
}

/* Faulting in fresh memory by small pages takes longer than the transfer. */
static void prefer_huge_pages(char *start, size_t size) {
  const uintptr_t huge = 2 << 20, first = ((uintptr_t)start + huge - 1) & -huge, last = ((uintptr_t)start + size) & -huge;
  if (first < last) madvise((void *)first, last - first, MADV_HUGEPAGE);
}

/* Returns a view of new memory that has not been cleared. */
FUNCTION(allocate) {
  Py_ssize_t size = PyLong_AsSsize_t(args[0]);
  if (size < 0) return PyErr_Format(error_type, "the ranks disagree on a collective: this one expects objects");
  PyObject *memory = PyByteArray_FromStringAndSize(NULL, size);
  if (!memory) return NULL;
  prefer_huge_pages(PyByteArray_AsString(memory), size);
  PyObject *view = PyMemoryView_FromObject(memory);
  Py_DECREF(memory);
  return view;
}

FUNCTION(recv_bytes) {
  call c;
  MPI_Message message;
  MPI_Status status;
  MPI_Count size;
  begin(&c, args[0], args[3]);
  int from = integer(&c, args[1]), tag = integer(&c, args[2]);
  WAIT(&c, MPI_Mprobe(from, tag, c.comm, &message, &status));
  if (c.failed) return NULL;

  MPI_Get_count_c(&status, MPI_BYTE, &size);
  PyObject *bytes = PyBytes_FromStringAndSize(NULL, size);
  if (!bytes) return NULL;
  char *memory = PyBytes_AsString(bytes);
  prefer_huge_pages(memory, size);
  c.timeout = -1; /* the message is claimed, so giving up would lose it */
  WAIT(&c, MPI_Mrecv_c(memory, size, MPI_BYTE, &message, MPI_STATUS_IGNORE));
  return Py_BuildValue("NN", bytes, new_status(&c, &status, 1));
}
