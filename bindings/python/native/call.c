/* What every call shares: the GIL, timeouts, signals, errors, and the job's start and end. */
#include "native.h"

PyObject *error_type, *locate;

static _Thread_local call *current;
static bool forked;

void mark_forked(void) { forked = true; }

void fail(call *c, PyObject *type, const char *format, ...) {
  if (c->failed) return;
  c->failed = true;
  va_list args;
  va_start(args, format);
  PyErr_FormatV(type, format, args);
  va_end(args);
}

void begin(call *c, PyObject *comm, PyObject *timeout) {
  c->failed = c->interrupted = c->expired = false;
  c->held = 0;
  c->timeout = -1;
  c->deadline = 0;
  c->comm = comm ? PyLong_AsVoidPtr(comm) : MPI_COMM_WORLD;
  if (forked) {
    fail(c, error_type, "a forked child cannot take part in the job; only the rank's own process can");
  } else if (!c->comm) {
    fail(c, error_type, "the communicator is closed");
  } else if (timeout != Py_None && !((c->timeout = PyFloat_AsDouble(timeout)) >= 0)) {
    PyErr_Clear();
    fail(c, PyExc_ValueError, "timeout must be None or a number of seconds that is not negative, not %R", timeout);
  }
}

int integer(call *c, PyObject *number) {
  if (c->failed) return 0;
  long value = PyLong_AsLong(number);
  c->failed = value == -1 && PyErr_Occurred();
  if (value != (int)value) fail(c, PyExc_OverflowError, "%ld does not fit in 32 bits", value);
  return value;
}

void release_gil(call *c) {
  c->outer = current;
  current = c;
  c->thread = PyEval_SaveThread();
}

void conclude(call *c, int code) {
  PyEval_RestoreThread(c->thread);
  current = c->outer;
  c->failed = c->interrupted; /* the handler's exception is still set */
  check(c, code);
}

void check(call *c, int code) {
  if (code == MPI_SUCCESS || c->failed) return;

  char text[MPI_MAX_ERROR_STRING];
  int length;
  MPI_Error_string(code, text, &length);
  const char *cause = strstr(text, ": "); /* it follows the C names of the class and the call */
  cause = cause ? cause + 2 : text;
  if (c->expired) fail(c, PyExc_TimeoutError, "%s", strcmp(cause, "timed out") ? cause : "no request has finished");
  fail(c, error_type, "%s", cause);
}

PyObject *end(call *c, PyObject *result) {
  while (c->held > 0) PyBuffer_Release(&c->views[--c->held]);
  if (!c->failed) return result;
  Py_XDECREF(result);
  return NULL;
}

static unsigned long main_thread;

/* Runs the signal handlers that are due, and learns the user's line. */
static void visit_interpreter(call *c, char *where, int room) {
  PyEval_RestoreThread(c->thread);
  PyObject *line = PyErr_CheckSignals() == 0 ? PyObject_CallNoArgs(locate) : NULL;
  if (line) snprintf(where, room, "%s", PyBytes_AsString(line));
  c->interrupted = !line;
  Py_XDECREF(line);
  c->thread = PyEval_SaveThread();
}

static int watch(MPI_Count *nanoseconds, char *where, int room) {
  call *c = current;
  if (!c) return 0;
  /* Handlers run on no other thread, and one that took the GIL as Python exits would be ended here. */
  if (!c->interrupted && PyThread_get_thread_ident() == main_thread) visit_interpreter(c, where, room);
  if (c->timeout >= 0) {
    const double now = MPI_Wtime(), far_off = 1e6;
    if (c->deadline == 0) c->deadline = now + c->timeout;
    c->expired = now >= c->deadline;
    *nanoseconds = c->expired ? -1 : 1 + 1e9 * Py_MIN(c->deadline - now, far_off);
  }
  return c->interrupted;
}

/* So late in Python's exit, the library waits for the exit status, and a failure ends the job. */
static void leave_job(void) {
  int finalized;
  MPI_Finalized(&finalized);
  if (!finalized) MPI_Finalize();
}

bool start_job(unsigned long thread) {
  call c;
  int joined, level;
  begin(&c, NULL, Py_None);
  MPI_Initialized(&joined);
  if (!joined) WAIT(&c, MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &level));
  if (c.failed) return false;
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
  main_thread = thread;
  MPIX_Set_wait_hook(watch);
  if (Py_AtExit(leave_job) != 0) fail(&c, error_type, "Python has no room for another exit function");
  return !c.failed;
}
