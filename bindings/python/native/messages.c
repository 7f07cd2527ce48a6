/* Blocking point-to-point calls. Every message is of MPI_BYTE. */
#include "native.h"

PyTypeObject *status_type;

static PyObject *make_status(const long *fields) {
  PyObject *status = PyStructSequence_New(status_type);
  for (int i = 0; status && i < 3; i++) {
    PyObject *field = PyLong_FromLong(fields[i]);
    if (field) PyStructSequence_SetItem(status, i, field);
    else Py_CLEAR(status);
  }
  return status;
}

PyObject *new_status(call *c, const MPI_Status *status, Py_ssize_t item_size) {
  if (c->failed) return NULL;
  MPI_Count bytes; /* MPI_Get_count without the call: the wheel's own library keeps it here, above one flag */
  memcpy(&bytes, status->MPI_internal + 1, sizeof bytes);
  bytes >>= 1;
  if (bytes % item_size != 0) {
    fail(c, error_type, "rank %d sent %lld bytes, which is no whole number of this array's %zd-byte elements",
         status->MPI_SOURCE, (long long)bytes, item_size);
    return NULL;
  }
  /* A loop's messages are mostly alike, and making a status takes longer than receiving a small one. */
  enum { REMEMBERED = 8 };
  static struct { long fields[3]; PyObject *status; } recent[REMEMBERED];
  const long fields[] = {status->MPI_SOURCE, status->MPI_TAG, bytes / item_size};
  const size_t slot = (size_t)(fields[0] + fields[1]) % REMEMBERED;
  if (!recent[slot].status || memcmp(recent[slot].fields, fields, sizeof fields) != 0) {
    PyObject *made = make_status(fields), *old = recent[slot].status;
    if ((c->failed = !made)) return NULL;
    recent[slot].status = made;
    memcpy(recent[slot].fields, fields, sizeof fields);
    Py_XDECREF(old);
  }
  return Py_NewRef(recent[slot].status);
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
