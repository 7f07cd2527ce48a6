/* The module, and the calls on the job and on communicators. */
#include "native.h"

#include <pthread.h>

static FUNCTION(join) {
  locate = Py_NewRef(args[1]);
  return start_job(PyLong_AsUnsignedLong(args[0])) ? PyLong_FromVoidPtr(MPI_COMM_WORLD) : NULL;
}

static FUNCTION(abort) {
  call c;
  begin(&c, args[0], Py_None);
  int code = integer(&c, args[1]);
  WAIT(&c, MPI_Abort(c.comm, code));
  return NULL;
}

static FUNCTION(place) {
  int rank, size, local_rank;
  MPI_Comm comm = PyLong_AsVoidPtr(args[0]);
  MPI_Comm_rank(comm, &rank);
  MPI_Comm_size(comm, &size);
  MPIX_Comm_local_rank(comm, &local_rank);
  return Py_BuildValue("iii", rank, size, local_rank);
}

static FUNCTION(dup) {
  call c;
  MPI_Comm made = MPI_COMM_NULL;
  begin(&c, args[0], Py_None);
  WAIT(&c, MPI_Comm_dup(c.comm, &made));
  return end(&c, PyLong_FromVoidPtr(made));
}

static FUNCTION(split) {
  call c;
  MPI_Comm made = MPI_COMM_NULL;
  begin(&c, args[0], args[3]);
  int color = args[1] == Py_None ? MPI_UNDEFINED : integer(&c, args[1]), key = integer(&c, args[2]);
  WAIT(&c, MPI_Comm_split(c.comm, color, key, &made));
  return end(&c, made == MPI_COMM_NULL ? Py_NewRef(Py_None) : PyLong_FromVoidPtr(made));
}

static FUNCTION(close) {
  call c;
  begin(&c, args[0], Py_None);
  WAIT(&c, MPI_Comm_free(&c.comm));
  return end(&c, Py_NewRef(Py_None));
}

static FUNCTION(device) {
  call c;
  int platform = -1, index = -1;
  char name[MPI_MAX_ERROR_STRING] = "";
  begin(&c, NULL, Py_None);
  int n = integer(&c, args[0]);
  WAIT(&c, MPIX_Get_device(n, &platform, &index, name));
  if (platform < 0) fail(&c, error_type, "%s", name);
  return c.failed ? NULL : Py_BuildValue("iis", platform, index, name);
}

#define METHOD(name) {#name, (PyCFunction)(void (*)(void))native_##name, METH_FASTCALL, NULL}
static PyMethodDef methods[] = {
    METHOD(join), METHOD(abort), METHOD(place), METHOD(dup), METHOD(split), METHOD(close), METHOD(device),
    METHOD(wait_all), METHOD(wait_any), METHOD(reduce), METHOD(move),
    METHOD(send), METHOD(recv_bytes), METHOD(bcast_bytes), METHOD(exchange),
    {0},
};

#define OWN(name) {#name, name}
#define MPI(name) {#name, (intptr_t)MPI_##name}
static const struct {
  const char *name;
  intptr_t value;
} constants[] = {
    MPI(ANY_SOURCE), MPI(ANY_TAG), MPI(PROC_NULL),
    MPI(SUM), MPI(PROD), MPI(MIN), MPI(MAX), MPI(BAND), MPI(BOR), MPI(BXOR), MPI(LAND), MPI(LOR),
    OWN(REDUCE), OWN(ALLREDUCE), OWN(REDUCE_SCATTER), OWN(SCAN), OWN(EXSCAN),
    OWN(GATHER), OWN(SCATTER), OWN(ALLGATHER), OWN(ALLTOALL),
};

PyMODINIT_FUNC PyInit__native(void) {
  static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "gorun._native", .m_size = -1, .m_methods = methods};
  static PyStructSequence_Field fields[] = {
      {"source", "the sender's rank"}, {"tag", "the message's tag"}, {"count", "elements of the buffer, or else bytes"}, {0}};
  static PyStructSequence_Desc status = {"gorun.Status", "Describes a message.", fields, 3};

  status_type = PyStructSequence_NewType(&status);
  request_type = (PyTypeObject *)PyType_FromSpec(&request_spec);
  PyTypeObject *comm_type = new_comm_type();
  error_type = PyErr_NewExceptionWithDoc("gorun.Error", "A call has failed.", NULL, NULL);
  PyObject *module = status_type && request_type && comm_type && error_type ? PyModule_Create(&definition) : NULL;
  if (!module) return NULL;
  int failed = PyModule_AddType(module, status_type) || PyModule_AddType(module, request_type) ||
               PyModule_AddType(module, comm_type) || PyModule_AddObjectRef(module, "Error", error_type);
  for (size_t i = 0; !failed && i < sizeof constants / sizeof *constants; i++)
    failed = PyModule_AddIntConstant(module, constants[i].name, constants[i].value);
  if (failed) Py_CLEAR(module);
  pthread_atfork(NULL, NULL, mark_forked);
  return module;
}
