/* Calls on encoded objects, for which the receiver allocates. In a collective the lengths travel first. */
#include "native.h"

#include <stdlib.h>
#include <sys/mman.h>

/* glibc gives memory back to the kernel once twice its largest freed block is unused. An object and its
 * encoding exceed that, so each message would be faulted in afresh. Freeing one large block prevents it. */
static void keep_freed_memory(void) {
  static bool done;
  if (done) return;
  void *volatile block = malloc(31 << 20); /* it ignores blocks from 32 MiB */
  free(block);
  done = true;
}

/* Returns bytes that have not been cleared. Faulting them in by small pages takes longer than the transfer. */
static PyObject *new_bytes(call *c, MPI_Count length) {
  if (length >= 64 << 10) keep_freed_memory();
  PyObject *bytes = c->failed ? NULL : PyBytes_FromStringAndSize(NULL, length);
  if ((c->failed = !bytes)) return NULL;
  const uintptr_t huge = 2 << 20, start = (uintptr_t)PyBytes_AsString(bytes);
  const uintptr_t first = (start + huge - 1) & -huge, last = (start + length) & -huge;
  if (first < last) madvise((void *)first, last - first, MADV_HUGEPAGE);
  return bytes;
}

FUNCTION(recv_bytes) {
  call c;
  MPI_Message message;
  MPI_Status status;
  char small[2048];
  begin(&c, args[0], args[3]);
  int from = integer(&c, args[1]), tag = integer(&c, args[2]);
  WAIT(&c, MPIX_Recv_or_claim(small, sizeof small, from, tag, c.comm, &message, &status));
  PyObject *described = new_status(&c, &status, 1);
  if (!described) return NULL;

  Py_ssize_t length = PyLong_AsSsize_t(PyStructSequence_GetItem(described, 2));
  PyObject *bytes = new_bytes(&c, length);
  char *memory = bytes ? PyBytes_AsString(bytes) : NULL;
  c.timeout = -1; /* a claimed message would be lost by giving up */
  if (message != MPI_MESSAGE_NULL) WAIT(&c, MPI_Mrecv_c(memory, length, MPI_BYTE, &message, MPI_STATUS_IGNORE));
  else if (memory) memcpy(memory, small, length);
  PyObject *result = c.failed ? NULL : PyTuple_Pack(2, bytes, described);
  Py_XDECREF(bytes);
  Py_DECREF(described);
  return result;
}

FUNCTION(bcast_bytes) {
  call c;
  begin(&c, args[0], args[3]);
  int root = integer(&c, args[2]);
  MPI_Count length = PyBytes_Size(args[1]);
  WAIT(&c, MPI_Bcast(&length, 1, MPI_INT64_T, root, c.comm));
  PyObject *bytes = is_root(&c, root) ? Py_NewRef(args[1]) : new_bytes(&c, length);
  char *memory = bytes ? PyBytes_AsString(bytes) : NULL;
  WAIT(&c, MPI_Bcast_c(memory, length, MPI_BYTE, root, c.comm));
  return end(&c, bytes);
}

/* Finds a list's bytes as distances from the lowest of them, which it returns, so that they need not be joined. */
static char *locate_parts(PyObject *parts, MPI_Aint *distances) {
  uintptr_t lowest = UINTPTR_MAX;
  Py_ssize_t n = PyList_Size(parts);
  for (Py_ssize_t i = 0; i < n; i++) {
    distances[i] = (uintptr_t)PyBytes_AsString(PyList_GetItem(parts, i));
    lowest = Py_MIN(lowest, (uintptr_t)distances[i]);
  }
  for (Py_ssize_t i = 0; i < n; i++) distances[i] -= lowest;
  return n ? (char *)lowest : NULL;
}

/* Takes the list of this rank's parts, and returns the list of those that came. */
FUNCTION(exchange) {
  call c;
  begin(&c, args[0], args[4]);
  enum movement kind = integer(&c, args[1]);
  int root = integer(&c, args[3]), size = size_of(&c);
  int expected = kind == SCATTER ? 1 : kind == GATHER && !is_root(&c, root) ? 0 : size;
  MPI_Count *sent = c.failed ? NULL : PyMem_Calloc(4 * size, sizeof *sent);
  if (!sent) return c.failed ? NULL : PyErr_NoMemory();
  MPI_Count *received = sent + size;
  MPI_Aint *from = (MPI_Aint *)(received + size), *to = from + size;

  for (Py_ssize_t i = 0; i < PyList_Size(args[2]); i++) sent[i] = PyBytes_Size(PyList_GetItem(args[2], i));
  move_equal_parts(&c, kind, sent, received, sizeof *sent, root);
  PyObject *parts = c.failed ? NULL : PyList_New(expected);
  c.failed = !parts;
  for (int i = 0; i < expected && !c.failed; i++) PyList_SetItem(parts, i, new_bytes(&c, received[i]));
  char *src = locate_parts(args[2], from), *dst = c.failed ? NULL : locate_parts(parts, to);
  WAIT(&c, kind == GATHER      ? MPI_Gatherv_c(src, *sent, MPI_BYTE, dst, received, to, MPI_BYTE, root, c.comm)
           : kind == SCATTER   ? MPI_Scatterv_c(src, sent, from, MPI_BYTE, dst, *received, MPI_BYTE, root, c.comm)
           : kind == ALLGATHER ? MPI_Allgatherv_c(src, *sent, MPI_BYTE, dst, received, to, MPI_BYTE, c.comm)
                               : MPI_Alltoallv_c(src, sent, from, MPI_BYTE, dst, received, to, MPI_BYTE, c.comm));
  PyMem_Free(sent);
  return end(&c, parts);
}
