/* The predefined attribute callbacks, in the ABIs where they are functions and not numbers. */
#include "shim.h"

#ifndef ABI_standard
#define ALIAS(name, function) EXPORT extern __typeof__(function) name __attribute__((alias(#function)))
#pragma GCC diagnostic ignored "-Wunused-parameter"

static int duplicate(handle object, int keyval, void *extra, void *in, void **out, int *flag) {
  *out = in;
  *flag = true;
  return 0;
}
#endif

#ifdef ABI_mpich
ALIAS(MPIR_Dup_fn, duplicate);

/* MPICH's programs read these two from the library. The values are those in the table. */
EXPORT int *const MPI_UNWEIGHTED = (int *)10;
EXPORT int *const MPI_WEIGHTS_EMPTY = (int *)11;
#endif

#ifdef ABI_openmpi
static int copy_nothing(handle object, int keyval, void *extra, void *in, void **out, int *flag) {
  *flag = false;
  return 0;
}

static int delete_nothing(handle object, int keyval, void *value, void *extra) { return 0; }

#define CALLBACKS(prefix)                        \
  ALIAS(prefix##_DUP_FN, duplicate);             \
  ALIAS(prefix##_NULL_COPY_FN, copy_nothing);    \
  ALIAS(prefix##_NULL_DELETE_FN, delete_nothing)

CALLBACKS(OMPI_C_MPI);
CALLBACKS(OMPI_C_MPI_COMM);
CALLBACKS(OMPI_C_MPI_TYPE);
CALLBACKS(OMPI_C_MPI_WIN);
#endif
