/* The methods of Comm that need no Python. A Python frame would cost a third as much again as a small message. */
#include "native.h"

#include <structmember.h>

typedef struct {
  PyObject_HEAD
  PyObject *handle;
} comm;

enum { MOST = 6 };

/* The last parameter, if it is timeout, can be given only by name. */
struct parameter {
  const char *name;
  PyObject **fallback; /* NULL if it must be given */
};

static PyObject *zero, *any_source, *any_tag, *none;

static int find(const struct parameter *parameters, PyObject *name) {
  int i = 0;
  while (parameters[i].name && PyUnicode_CompareWithASCIIString(name, parameters[i].name) != 0) i++;
  return i;
}

/* Lays out a call's arguments in the order of the parameters. */
static inline bool bind(const char *method, const struct parameter *parameters, PyObject *const *args, Py_ssize_t count,
                        PyObject *names, PyObject **bound) {
  for (int i = 0; i < count; i++) {
    if (!parameters[i].name || parameters[i].fallback == &none)
      return PyErr_Format(PyExc_TypeError, "%s() takes at most %d positional arguments", method, i);
    bound[i] = args[i];
  }
  for (int i = 0; names && i < PyTuple_Size(names); i++) {
    PyObject *name = PyTuple_GetItem(names, i);
    int at = find(parameters, name);
    if (!parameters[at].name || bound[at])
      return PyErr_Format(PyExc_TypeError, "%s() got an unknown or repeated argument %R", method, name);
    bound[at] = args[count + i];
  }
  for (int i = count; parameters[i].name; i++) {
    if (!bound[i] && !parameters[i].fallback)
      return PyErr_Format(PyExc_TypeError, "%s() lacks its argument '%s'", method, parameters[i].name);
    if (!bound[i]) bound[i] = *parameters[i].fallback;
  }
  return true;
}

#define METHOD(name, ...)                                                                          \
  static PyObject *method_##name(comm *self, PyObject *const *args, Py_ssize_t count, PyObject *names) { \
    static const struct parameter parameters[] = {__VA_ARGS__, {0}};                               \
    PyObject *bound[1 + MOST + 1] = {self->handle ? self->handle : zero};                          \
    return bind(#name, parameters, args, count, names, bound + 1) ? native_##name(NULL, bound, 0) : NULL; \
  }

METHOD(send, {"src"}, {"to"}, {"tag", &zero}, {"timeout", &none})
METHOD(recv, {"dst"}, {"source", &any_source}, {"tag", &any_tag}, {"timeout", &none})
METHOD(sendrecv, {"src"}, {"to"}, {"dst"}, {"source"}, {"tag", &zero}, {"timeout", &none})
METHOD(isend, {"src"}, {"to"}, {"tag", &zero})
METHOD(irecv, {"dst"}, {"source", &any_source}, {"tag", &any_tag})
METHOD(probe, {"source", &any_source}, {"tag", &any_tag}, {"timeout", &none})
METHOD(barrier, {"timeout", &none})
METHOD(bcast, {"buffer"}, {"root", &zero}, {"timeout", &none})

#define ENTRY(name, signature, doc) \
  {#name, (PyCFunction)(void (*)(void))method_##name, METH_FASTCALL | METH_KEYWORDS, #name "($self, " signature ")\n--\n\n" doc}

static PyMethodDef methods[] = {
    ENTRY(send, "src, to, tag=0, *, timeout=None", "Returns once src may be changed, which may be only when the other rank receives."),
    ENTRY(recv, "dst, source=gorun.ANY_SOURCE, tag=gorun.ANY_TAG, *, timeout=None", "Receives into dst, which may be longer than the message."),
    ENTRY(sendrecv, "src, to, dst, source, tag=0, *, timeout=None", "A send and a receive that cannot block each other."),
    ENTRY(isend, "src, to, tag=0", "Starts a send. Leave src as it is until the request has finished."),
    ENTRY(irecv, "dst, source=gorun.ANY_SOURCE, tag=gorun.ANY_TAG", "Starts a receive."),
    ENTRY(probe, "source=gorun.ANY_SOURCE, tag=gorun.ANY_TAG, *, timeout=None", "Waits for a message and describes it, with its count in bytes."),
    ENTRY(barrier, "*, timeout=None", "Returns once every rank has called it."),
    ENTRY(bcast, "buffer, root=0, *, timeout=None", "Copies the root's buffer into every other rank's."),
    {0},
};

static void drop(comm *self) {
  PyTypeObject *type = Py_TYPE((PyObject *)self);
  Py_XDECREF(self->handle);
  ((freefunc)PyType_GetSlot(type, Py_tp_free))(self);
  Py_DECREF((PyObject *)type);
}

PyTypeObject *new_comm_type(void) {
  static PyMemberDef members[] = {{"_handle", T_OBJECT_EX, offsetof(comm, handle)}, {0}};
  static PyType_Slot slots[] = {{Py_tp_methods, methods}, {Py_tp_members, members}, {Py_tp_dealloc, drop}, {0}};
  static PyType_Spec spec = {"gorun._native.BaseComm", sizeof(comm), 0, Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE, slots};
  zero = PyLong_FromLong(0);
  any_source = PyLong_FromLong(MPI_ANY_SOURCE);
  any_tag = PyLong_FromLong(MPI_ANY_TAG);
  none = Py_None;
  return (PyTypeObject *)PyType_FromSpec(&spec);
}
