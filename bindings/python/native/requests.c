/* Non-blocking calls. A request is a capsule that keeps its buffer alive until the library is done with it. */
#include "native.h"

typedef struct request {
  MPI_Request handle; /* MPI_REQUEST_NULL once it has finished */
  Py_buffer view;
  bool awaited;
  struct request *next_orphan;
} request;

/* Requests that the program dropped before they had finished. */
static request *orphans;

static request *unwrap(PyObject *capsule) { return PyCapsule_GetPointer(capsule, NULL); }

static void drop(PyObject *capsule) {
  request *r = unwrap(capsule);
  if (r->handle == MPI_REQUEST_NULL) return PyMem_Free(r);
  r->next_orphan = orphans;
  orphans = r;
}

/* Looks at them all only when their number may have doubled, so dropping n requests takes O(n). */
static void reap_orphans(void) {
  static size_t starts_to_skip;
  if (starts_to_skip > 0 && starts_to_skip--) return;
  request *r = orphans, *next;
  for (orphans = NULL; r; r = next) { /* releasing a view may run Python, and so get here again */
    int done;
    next = r->next_orphan;
    MPI_Test(&r->handle, &done, MPI_STATUS_IGNORE);
    if (r->handle == MPI_REQUEST_NULL) {
      PyBuffer_Release(&r->view);
      PyMem_Free(r);
    } else {
      r->next_orphan = orphans;
      orphans = r;
      starts_to_skip++;
    }
  }
}

FUNCTION(start) {
  call c;
  begin(&c, args[0], Py_None);
  bool sending = args[1] == Py_True;
  const Py_buffer *view = borrow(&c, args[2], sending ? READ : WRITE);
  int peer = integer(&c, args[3]), tag = integer(&c, args[4]);
  if (c.failed) return end(&c, NULL);
  reap_orphans();

  request *r = PyMem_Calloc(1, sizeof *r);
  PyObject *capsule = r ? PyCapsule_New(r, NULL, drop) : PyErr_NoMemory();
  if (!capsule) {
    PyMem_Free(r);
    return end(&c, NULL);
  }
  r->handle = MPI_REQUEST_NULL;
  WAIT(&c, sending ? MPI_Isend_c(view->buf, view->len, MPI_BYTE, peer, tag, c.comm, &r->handle)
                   : MPI_Irecv_c(view->buf, view->len, MPI_BYTE, peer, tag, c.comm, &r->handle));
  if (!c.failed) {
    r->view = *view;
    c.held -= view == c.views;
  }
  return end(&c, capsule);
}

/* Returns (index, result) for the request that has finished; the result is a Status, None if it was
 * cancelled, or its exception. With a timeout of zero it only tests, and returns None if there is none. */
static PyObject *collect(call *c, PyObject *list, int n, MPI_Request *handles) {
  MPI_Status status;
  int index, done, cancelled = false;
  WAIT(c, c->timeout == 0 ? MPI_Testany(n, handles, &index, &done, &status) : MPI_Waitany(n, handles, &index, &status));
  for (index = 0; index < n && handles[index] != MPI_REQUEST_NULL; index++) {}
  if (index == n) return Py_NewRef(Py_None);

  request *r = unwrap(PyList_GetItem(list, index));
  r->handle = MPI_REQUEST_NULL;
  if (!c->failed) MPI_Test_cancelled(&status, &cancelled);
  PyObject *result = cancelled ? Py_NewRef(Py_None) : new_status(c, &status, r->view.itemsize);
  if (!result && !c->interrupted) {
    PyObject *type, *traceback;
    PyErr_Fetch(&type, &result, &traceback);
    PyErr_NormalizeException(&type, &result, &traceback);
    Py_XDECREF(type);
    Py_XDECREF(traceback);
    c->failed = false;
  }
  PyBuffer_Release(&r->view);
  return Py_BuildValue("iN", index, result);
}

FUNCTION(wait_any) {
  call c;
  begin(&c, NULL, args[1]);
  int n = PyList_Size(args[0]), claimed = 0;
  MPI_Request *handles = PyMem_Calloc(n, sizeof *handles);
  if (!handles) return PyErr_NoMemory();
  for (; claimed < n; claimed++) {
    request *r = unwrap(PyList_GetItem(args[0], claimed));
    if (r->awaited || r->handle == MPI_REQUEST_NULL) {
      fail(&c, error_type, "a request is given twice, or another thread waits for it");
      break;
    }
    r->awaited = true;
    handles[claimed] = r->handle;
  }
  PyObject *result = c.failed ? NULL : collect(&c, args[0], n, handles);
  while (claimed > 0) unwrap(PyList_GetItem(args[0], --claimed))->awaited = false;
  PyMem_Free(handles);
  return end(&c, result);
}

FUNCTION(cancel) {
  call c;
  begin(&c, NULL, Py_None);
  request *r = unwrap(args[0]);
  if (r->awaited) fail(&c, error_type, "another thread waits for the request");
  if (!c.failed && r->handle != MPI_REQUEST_NULL) MPI_Cancel(&r->handle);
  return end(&c, Py_NewRef(Py_None));
}
