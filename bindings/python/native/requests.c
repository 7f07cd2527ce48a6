/* Non-blocking calls. A request keeps its buffer alive until the library is done with it. */
#include "native.h"

PyTypeObject *request_type;

struct transfer {
  MPI_Request handle; /* MPI_REQUEST_NULL once it has finished */
  Py_buffer view;
  struct transfer *next_orphan;
};

typedef struct {
  PyObject_HEAD
  struct transfer *transfer; /* NULL once there is a result */
  PyObject *result;          /* a Status, an exception, or None if it was cancelled */
  bool awaited;
} request;

static void release(struct transfer *t) {
  PyBuffer_Release(&t->view);
  PyMem_Free(t);
}

/* The transfers of requests that the program dropped before they had finished. */
static struct transfer *orphans;

static void adopt(struct transfer *t) {
  t->next_orphan = orphans;
  orphans = t;
}

/* Looks at them all only when their number may have doubled, so dropping n requests takes O(n). */
static void reap_orphans(void) {
  static size_t starts_to_skip;
  if (starts_to_skip > 0 && starts_to_skip--) return;
  struct transfer *t = orphans, *next;
  for (orphans = NULL; t; t = next) { /* releasing a view may run Python, and so get here again */
    int done;
    next = t->next_orphan;
    MPI_Test(&t->handle, &done, MPI_STATUS_IGNORE);
    if (t->handle == MPI_REQUEST_NULL) {
      release(t);
    } else {
      adopt(t);
      starts_to_skip++;
    }
  }
}

static void drop(request *r) {
  if (r->transfer) adopt(r->transfer);
  Py_XDECREF(r->result);
  PyObject_Free(r);
  Py_DECREF((PyObject *)request_type);
}

static PyObject *start(PyObject *const *args, bool sending) {
  call c;
  begin(&c, args[0], Py_None);
  const Py_buffer *view = borrow(&c, args[1], sending ? READ : WRITE);
  int peer = integer(&c, args[2]), tag = integer(&c, args[3]);
  if (c.failed) return end(&c, NULL);
  reap_orphans();

  struct transfer *t = PyMem_Malloc(sizeof *t);
  request *r = (request *)(t ? PyType_GenericAlloc(request_type, 0) : PyErr_NoMemory());
  if (r)
    check(&c, sending ? MPI_Isend_c(view->buf, view->len, MPI_BYTE, peer, tag, c.comm, &t->handle)
                      : MPI_Irecv_c(view->buf, view->len, MPI_BYTE, peer, tag, c.comm, &t->handle));
  if (r && !c.failed) {
    t->view = *view;
    c.held -= view == c.views;
    r->transfer = t;
  } else {
    PyMem_Free(t);
  }
  return end(&c, (PyObject *)r);
}

FUNCTION(isend) { return start(args, true); }

FUNCTION(irecv) { return start(args, false); }

/* Stores the outcome of a request that has finished. An error is its own, and no longer the call's. */
static void settle(call *c, request *r, const MPI_Status *status) {
  struct transfer *t = r->transfer;
  int cancelled = false;
  if (!c->failed && status->MPI_SOURCE == MPI_ANY_SOURCE) MPI_Test_cancelled(status, &cancelled);
  r->result = cancelled ? Py_NewRef(Py_None) : new_status(c, status, t->view.itemsize);
  if (!r->result) {
    PyObject *type, *traceback;
    PyErr_Fetch(&type, &r->result, &traceback);
    PyErr_NormalizeException(&type, &r->result, &traceback);
    Py_XDECREF(traceback);
    if (c->interrupted) PyErr_SetObject(type, r->result);
    c->failed = c->interrupted;
    Py_XDECREF(type);
  }
  r->transfer = NULL;
  release(t);
}

/* Returns the index of a request that has finished, or n. With a timeout of zero it only tests. */
static int first_finished(call *c, request **requests, MPI_Request *handles, int n) {
  int claimed = 0, index, done;
  for (index = 0; index < n; index++)
    if (!requests[index]->transfer) return index;
  for (; claimed < n && !requests[claimed]->awaited; claimed++) {
    requests[claimed]->awaited = true;
    handles[claimed] = requests[claimed]->transfer->handle;
  }
  if (claimed < n) fail(c, error_type, "a request is given twice, or another thread waits for it");

  MPI_Status status;
  WAIT(c, c->timeout == 0 ? MPI_Testany(n, handles, &index, &done, &status) : MPI_Waitany(n, handles, &index, &status));
  for (index = 0; index < claimed && handles[index] != MPI_REQUEST_NULL; index++) {}
  if (index < claimed) settle(c, requests[index], &status);
  else index = n;
  while (claimed > 0) requests[--claimed]->awaited = false;
  return index;
}

static bool finishes(call *c, request *r) { return first_finished(c, &r, &(MPI_Request){0}, 1) == 0; }

static void time_out(call *c) { fail(c, PyExc_TimeoutError, "no request has finished"); }

/* Returns a request's status, or fails with its error. */
static PyObject *await(call *c, request *r) {
  if (!finishes(c, r)) time_out(c);
  else if (r->result == Py_None) fail(c, error_type, "the request was cancelled");
  if (c->failed) return NULL;
  if (Py_IS_TYPE(r->result, status_type)) return Py_NewRef(r->result);
  /* A copy, since a traceback on the original would refer back to the request and keep it for ever. */
  fail(c, (PyObject *)Py_TYPE(r->result), "%S", r->result);
  return NULL;
}

static PyObject *wait(request *r, PyObject *args, PyObject *keywords) {
  call c;
  PyObject *timeout = Py_None;
  if (!PyArg_ParseTupleAndKeywords(args, keywords, "|O:wait", (char *[]){"timeout", NULL}, &timeout)) return NULL;
  begin(&c, NULL, timeout);
  return await(&c, r);
}

static PyObject *done(request *r, PyObject *unused) {
  call c;
  begin(&c, NULL, Py_None);
  c.timeout = 0;
  return end(&c, PyBool_FromLong(finishes(&c, r)));
}

static PyObject *cancel(request *r, PyObject *unused) {
  call c;
  begin(&c, NULL, Py_None);
  if (!c.failed && r->transfer && !r->awaited) MPI_Cancel(&r->transfer->handle);
  finishes(&c, r);
  return end(&c, PyBool_FromLong(r->result == Py_None));
}

static request *request_at(call *c, PyObject *tuple, int i) {
  PyObject *item = PyTuple_GetItem(tuple, i);
  if (!Py_IS_TYPE(item, request_type)) fail(c, PyExc_TypeError, "expected a request, not %R", Py_TYPE(item));
  return (request *)item;
}

FUNCTION(wait_all) {
  call c;
  begin(&c, NULL, args[1]);
  int n = PyTuple_Size(args[0]);
  PyObject *statuses = c.failed ? NULL : PyList_New(n);
  for (int i = 0; statuses && i < n; i++) {
    request *r = request_at(&c, args[0], i);
    PyObject *status = c.failed ? NULL : await(&c, r);
    if (!status) break;
    PyList_SetItem(statuses, i, status);
  }
  return end(&c, statuses);
}

FUNCTION(wait_any) {
  call c;
  begin(&c, NULL, args[1]);
  int n = PyTuple_Size(args[0]), index = n;
  request **requests = PyMem_Calloc(n, sizeof *requests);
  MPI_Request *handles = PyMem_Calloc(n, sizeof *handles);
  if (!requests || !handles) fail(&c, PyExc_MemoryError, "out of memory");
  if (n == 0) fail(&c, PyExc_ValueError, "there are no requests to wait for");
  for (int i = 0; i < n && !c.failed; i++) requests[i] = request_at(&c, args[0], i);
  if (!c.failed) index = first_finished(&c, requests, handles, n);
  if (index == n) time_out(&c);
  PyMem_Free(requests);
  PyMem_Free(handles);
  return end(&c, PyLong_FromLong(index));
}

static PyMethodDef methods[] = {
    {"wait", (PyCFunction)(void (*)(void))wait, METH_VARARGS | METH_KEYWORDS,
     "wait($self, timeout=None)\n--\n\nReturns the status, or raises the request's error. After a TimeoutError it goes on."},
    {"done", (PyCFunction)done, METH_NOARGS, "Makes some progress, and tells whether wait would return at once."},
    {"cancel", (PyCFunction)cancel, METH_NOARGS,
     "Withdraws the request, or else finishes it because it has been matched. Tells whether it was withdrawn."},
    {0},
};

PyType_Spec request_spec = {
    "gorun.Request", sizeof(request), 0, Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION,
    (PyType_Slot[]){
        {Py_tp_doc, "A send or receive under way. It keeps its buffer alive, even if the program drops it."},
        {Py_tp_dealloc, drop}, {Py_tp_methods, methods}, {0},
    },
};
