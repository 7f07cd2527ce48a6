/* gorun._native: MPI's calls on Python's buffers. Only the package and methods.c call a FUNCTION,
 * always with every argument, in the order of _native.pyi and with the communicator's handle first. */
#define Py_LIMITED_API 0x030b0000
#include <Python.h>
#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#define FUNCTION(name) PyObject *native_##name(PyObject *module, PyObject *const *args, Py_ssize_t count)

/* call.c */

/* One call into the library. After a step has failed, and set Python's error, the rest do nothing. */
typedef struct call {
  bool failed;
  MPI_Comm comm;
  Py_buffer views[2];
  int held;              /* how many views */
  double timeout;        /* negative if there is none */
  double deadline;       /* set when the call first sleeps */
  bool interrupted, expired;
  PyThreadState *thread; /* while the GIL is released */
  struct call *outer;    /* the call that a signal handler has interrupted to make this one */
} call;

extern PyObject *error_type, *locate;

bool start_job(unsigned long main_thread);
void mark_forked(void);

void begin(call *c, PyObject *comm, PyObject *timeout);
void fail(call *c, PyObject *type, const char *format, ...);
int integer(call *c, PyObject *number);
void check(call *c, int code);
void release_gil(call *c);
void conclude(call *c, int code);
PyObject *end(call *c, PyObject *result);

/* Makes an MPI call that may wait. */
#define WAIT(c, mpi_call) ((c)->failed ? (void)0 : (release_gil(c), conclude(c, mpi_call)))

/* buffer.c */

enum access { READ, WRITE };

/* Borrows an object's memory until the call ends. Ellipsis, and any object after a failure, has none. */
const Py_buffer *borrow(call *c, PyObject *object, enum access access);
MPI_Datatype element_type(call *c, const Py_buffer *view);

/* messages.c */

extern PyTypeObject *status_type;
PyObject *new_status(call *c, const MPI_Status *status, Py_ssize_t item_size);
FUNCTION(send);
FUNCTION(recv);
FUNCTION(sendrecv);
FUNCTION(probe);

/* requests.c */

extern PyTypeObject *request_type;
extern PyType_Spec request_spec;
FUNCTION(isend);
FUNCTION(irecv);
FUNCTION(wait_all);
FUNCTION(wait_any);

/* collectives.c */

enum reduction { REDUCE, ALLREDUCE, REDUCE_SCATTER, SCAN, EXSCAN };
enum movement { GATHER, SCATTER, ALLGATHER, ALLTOALL };

bool is_root(call *c, int root);
int size_of(call *c);
void move_equal_parts(call *c, enum movement kind, const void *src, void *dst, MPI_Count part, int root);
FUNCTION(barrier);
FUNCTION(bcast);
FUNCTION(reduce);
FUNCTION(move);

/* methods.c */

PyTypeObject *new_comm_type(void);

/* encoded.c */

FUNCTION(recv_bytes);
FUNCTION(bcast_bytes);
FUNCTION(exchange);
