/* Python's buffers as MPI sees them. */
#include "native.h"

static const char *format_of(const Py_buffer *view) { return view->format ? view->format : "B"; }

/* A structure's format has each field's name between colons. */
static bool holds_objects(const char *format) {
  for (bool in_name = false; *format; format++) {
    if (*format == ':') in_name = !in_name;
    if (*format == 'O' && !in_name) return true;
  }
  return false;
}

const Py_buffer *borrow(call *c, PyObject *object, enum access access) {
  static const Py_buffer nothing = {.itemsize = 1};
  if (c->failed || object == Py_Ellipsis) return &nothing;
  if (!PyObject_CheckBuffer(object)) {
    fail(c, PyExc_TypeError, "expected an array or another buffer, not %R; comm.objects takes any object", Py_TYPE(object));
    return &nothing;
  }
  Py_buffer *view = &c->views[c->held];
  if (PyObject_GetBuffer(object, view, PyBUF_RECORDS_RO) != 0) {
    c->failed = true;
    return &nothing;
  }
  c->held++;
  if (access == WRITE && view->readonly)
    fail(c, PyExc_ValueError, "cannot receive into a read-only %R", Py_TYPE(object));
  if (!PyBuffer_IsContiguous(view, 'C'))
    fail(c, PyExc_ValueError, "the array is not contiguous in C order; numpy.ascontiguousarray makes a copy that is");
  if (holds_objects(format_of(view)))
    fail(c, PyExc_TypeError, "the array holds Python objects, which only comm.objects can send");
  return view->itemsize > 0 ? view : &nothing;
}

MPI_Datatype element_type(call *c, const Py_buffer *view) {
  static const struct {
    const char *letters;
    Py_ssize_t size;
    MPI_Datatype type;
  } types[] = {
      {"d", 8, MPI_DOUBLE},           {"f", 4, MPI_FLOAT},
      {"lqn", 8, MPI_INT64_T},        {"il", 4, MPI_INT32_T},  {"h", 2, MPI_INT16_T},  {"b", 1, MPI_INT8_T},
      {"LQN", 8, MPI_UINT64_T},       {"IL", 4, MPI_UINT32_T}, {"H", 2, MPI_UINT16_T}, {"B", 1, MPI_UINT8_T},
      {"Z", 16, MPI_C_DOUBLE_COMPLEX}, {"Z", 8, MPI_C_FLOAT_COMPLEX},
      {"g", 16, MPI_LONG_DOUBLE},     {"?", 1, MPI_C_BOOL},
  };
  const char *format = format_of(view);
  format += strspn(format, PY_LITTLE_ENDIAN ? "@=<" : "@=>");
  bool single = *format && (format[1] == '\0' || (*format == 'Z' && format[2] == '\0'));
  for (size_t i = 0; single && i < sizeof types / sizeof *types; i++)
    if (view->itemsize == types[i].size && strchr(types[i].letters, *format)) return types[i].type;
  fail(c, PyExc_TypeError, "cannot reduce elements of buffer format '%s'; they must be bools, or numbers other than "
                           "float16 in this machine's byte order", format_of(view));
  return MPI_DATATYPE_NULL;
}
