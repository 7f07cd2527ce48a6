/* MPI's calls on R's vectors. Only the package's R code calls these, after checking the arguments. */
#define _GNU_SOURCE
#define R_NO_REMAP
#include <R.h>
#include <Rinternals.h>
#include <mpi.h>
#include <stdbool.h>
#include <string.h>

/* job.c */

/* Starts a call, and returns its communicator. timeout is in seconds, or NULL. */
MPI_Comm begin(SEXP comm, SEXP timeout);

/* Turns an MPI call's failure into R's error or interrupt. */
void check(int code);

void watch_forks(void);
SEXP join(SEXP), is_forked(void), spoil_exit(SEXP), abort_job(SEXP), device(SEXP), library_path(void), universe_size(void);
SEXP place(SEXP), split(SEXP, SEXP, SEXP, SEXP), duplicate_comm(SEXP), close_comm(SEXP), spawn(SEXP, SEXP, SEXP), parent(void);

/* vectors.c */

SEXP fresh(SEXPTYPE type, R_xlen_t length);
SEXP send_vector(SEXP, SEXP, SEXP, SEXP, SEXP), recv_vector(SEXP, SEXP, SEXP, SEXP, SEXP);
SEXP sendrecv_vector(SEXP, SEXP, SEXP, SEXP, SEXP, SEXP), probe(SEXP, SEXP, SEXP, SEXP), barrier(SEXP, SEXP);
SEXP bcast_vector(SEXP, SEXP, SEXP, SEXP), reduce_vector(SEXP, SEXP, SEXP, SEXP, SEXP, SEXP);
SEXP move(SEXP, SEXP, SEXP, SEXP, SEXP, SEXP), move_ragged(SEXP, SEXP, SEXP, SEXP, SEXP), bcast_raw(SEXP, SEXP, SEXP, SEXP);

/* serialize.c, stream.c, encode.c and decode.c */

SEXP serialize_object(SEXP, SEXP), bcast_object(SEXP, SEXP, SEXP, SEXP), encode_value(SEXP), decode_value(SEXP);
