/* Open MPI declares its MPIX_ calls here, so programs include this. gorun's are in mpi.h. */
#include "mpi.h"
