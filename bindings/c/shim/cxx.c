/* Their mpicxx links a program to Open MPI's or MPICH's library of the MPI:: classes, even if it uses
 * none. That library loads only if these private names exist. Most of its methods are plain MPI calls. */
#include "shim.h"

#define REFUSED(name)                                                                             \
  EXPORT void name(void) {                                                                        \
    die("this program makes an operator, error handler or key through the C++ classes, which\n"   \
        "       MPI 3 removed and gorun cannot serve (" #name "). The C calls do the same.");     \
  }

#ifdef ABI_openmpi
EXPORT int ompi_errcode_intern_lastused;
EXPORT _Alignas(64) char ompi_errcodes_intern[120], ompi_registered_datareps[64], ompi_mpi_errors_throw_exceptions[1024];
REFUSED(ompi_attr_create_keyval)
REFUSED(ompi_errhandler_create)
REFUSED(ompi_errhandler_invoke)
REFUSED(ompi_op_set_cxx_callback)
#endif

#ifdef ABI_mpich
REFUSED(MPII_Errhandler_set_cxx)
REFUSED(MPII_Keyval_set_proxy)
REFUSED(MPII_Op_set_cxx)
REFUSED(MPIX_Comm_create_errhandler_x)
REFUSED(MPIX_File_create_errhandler_x)
REFUSED(MPIX_Op_create_x)
REFUSED(MPIX_Win_create_errhandler_x)
#endif
