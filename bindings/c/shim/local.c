/* The calls that never enter Go: those marked local in the table. */
#include "shim.h"

#include <stdio.h>
#include <time.h>

int PMPI_Init_thread(word argc, word argv, int required, word provided);

EXPORT int PMPI_Init(word argc, word argv) {
  int provided;
  return PMPI_Init_thread(argc, argv, constant("MPI_THREAD_SINGLE"), (word)&provided);
}
PROFILED(MPI_Init);

EXPORT int PMPI_Initialized(int *flag) {
  *flag = phase() != UNSTARTED;
  return 0;
}
PROFILED(MPI_Initialized);

/* It is true in a forked child, so that the exit handlers that the child inherits leave MPI alone. */
EXPORT int PMPI_Finalized(int *flag) {
  *flag = phase() == FINISHED || phase() == FORKED;
  return 0;
}
PROFILED(MPI_Finalized);

EXPORT int PMPI_Get_version(int *version, int *subversion) {
  *version = VERSION;
  *subversion = SUBVERSION;
  return 0;
}
PROFILED(MPI_Get_version);

EXPORT int PMPI_Abi_get_version(int *version, int *subversion) {
#ifdef ABI_standard
  *version = 1;
  *subversion = 0;
#else
  *version = *subversion = -1;
#endif
  return 0;
}
PROFILED(MPI_Abi_get_version);

EXPORT int PMPI_Get_library_version(char *version, int *length) {
  *length = sprintf(version, "gorun, with " ABI_NAME);
  return 0;
}
PROFILED(MPI_Get_library_version);

static double seconds(int (*read)(clockid_t, struct timespec *)) {
  struct timespec time;
  read(CLOCK_MONOTONIC, &time);
  return time.tv_sec + time.tv_nsec * 1e-9;
}

EXPORT double PMPI_Wtime(void) { return seconds(clock_gettime); }
PROFILED(MPI_Wtime);

EXPORT double PMPI_Wtick(void) { return seconds(clock_getres); }
PROFILED(MPI_Wtick);

EXPORT int PMPI_Pcontrol(int level, ...) {
  (void)level;
  return 0;
}
PROFILED(MPI_Pcontrol);

EXPORT int PMPI_Get_address(const void *location, word *address) {
  *address = (word)location;
  return 0;
}
PROFILED(MPI_Get_address);

EXPORT int PMPI_Address(void *location, word *address) { return PMPI_Get_address(location, address); }
PROFILED(MPI_Address);

EXPORT word PMPI_Aint_add(word base, word displacement) { return (uintptr_t)base + displacement; }
PROFILED(MPI_Aint_add);

EXPORT word PMPI_Aint_diff(word a, word b) { return (uintptr_t)a - b; }
PROFILED(MPI_Aint_diff);

/* A handle's integer is the handle itself, except that an address does not fit in one. Those are
 * the predefined handles of Open MPI's ABI, and they take the standard's numbers. */
static word convert(const char *family, word value, bool to_integer) {
  for (const struct gorun_constant *c = constants; c->name; c++)
    if (HANDLES_ARE_ADDRESSES && value == (to_integer ? c->native : c->standard) && strcmp(c->family, family) == 0)
      return to_integer ? c->standard : c->native;
  return value;
}

#define CONVERSION(result, name, parameter, family, to_integer)                   \
  EXPORT result P##name(parameter value) { return convert(family, value, to_integer); } \
  PROFILED(name)
#define CONVERSIONS(prefix, type, family)                    \
  CONVERSION(int, prefix##_c2f, type, family, true);         \
  CONVERSION(int, prefix##_toint, type, family, true);       \
  CONVERSION(type, prefix##_f2c, int, family, false);        \
  CONVERSION(type, prefix##_fromint, int, family, false)

CONVERSIONS(MPI_Comm, handle, "Comm");
CONVERSIONS(MPI_Errhandler, handle, "Errhandler");
CONVERSIONS(MPI_File, word, "File");
CONVERSIONS(MPI_Group, handle, "Group");
CONVERSIONS(MPI_Info, handle, "Info");
CONVERSIONS(MPI_Message, handle, "Message");
CONVERSIONS(MPI_Op, handle, "Op");
CONVERSIONS(MPI_Request, handle, "Request");
CONVERSIONS(MPI_Type, handle, "Datatype");
CONVERSIONS(MPI_Win, handle, "Win");
