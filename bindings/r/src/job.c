/* The job and its communicators, and what every call shares: timeouts, interrupts and errors. */
#include "gorun.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

/* R's signal handler sets the first. R_CheckUserInterrupt acts on it, but must not jump over Go's frames. */
extern int R_interrupts_pending;
extern Rboolean R_interrupts_suspended;

static bool forked, exit_is_failure;
static char script[128]; /* for reports, which would otherwise name a line of this package's C */
static struct {
  double timeout, deadline; /* the deadline is set when the call first sleeps */
  bool expired, interrupted;
} call;

static void mark_forked(void) { forked = true; }

void watch_forks(void) { pthread_atfork(NULL, NULL, mark_forked); }

SEXP is_forked(void) { return Rf_ScalarLogical(forked); }

static int watch(MPI_Count *nanoseconds, char *where, int room) {
  snprintf(where, room, "%s", script);
  if (R_FINITE(call.timeout)) {
    const double now = MPI_Wtime(), far_off = 1e6;
    if (call.deadline == 0) call.deadline = now + call.timeout;
    double left = call.deadline - now;
    call.expired = left <= 0;
    *nanoseconds = call.expired ? -1 : 1 + 1e9 * (left < far_off ? left : far_off);
  }
  return call.interrupted = R_interrupts_pending && !R_interrupts_suspended;
}

MPI_Comm begin(SEXP comm, SEXP timeout) {
  if (forked) Rf_error("a forked child cannot take part in the job; only the rank's own process can");
  call.timeout = Rf_isNull(timeout) ? R_PosInf : Rf_length(timeout) == 1 && Rf_isNumeric(timeout) ? Rf_asReal(timeout) : -1;
  call.deadline = call.expired = call.interrupted = 0;
  if (!(call.timeout >= 0)) Rf_error("timeout must be a number of seconds that is not negative");
  if (!comm) return MPI_COMM_WORLD;
  if (TYPEOF(comm) != EXTPTRSXP || !Rf_inherits(comm, "gorun_comm")) Rf_error("comm is not a communicator");
  if (!R_ExternalPtrAddr(comm)) Rf_error("the communicator is closed, or comes from another process");
  return R_ExternalPtrAddr(comm);
}

void check(int code) {
  if (code == MPI_SUCCESS) return;
  char text[MPI_MAX_ERROR_STRING];
  int length;
  MPI_Error_string(code, text, &length);
  if (call.interrupted) R_CheckUserInterrupt();
  const char *cause = strstr(text, ": "); /* it follows the C names of the class and the call */
  SEXP message = PROTECT(Rf_mkString(cause ? cause + 2 : text)), expired = PROTECT(Rf_ScalarLogical(call.expired));
  SEXP fail = PROTECT(Rf_lang3(Rf_install("fail"), message, expired));
  Rf_eval(fail, R_FindNamespace(PROTECT(Rf_mkString("gorun"))));
}

static SEXP wrap(MPI_Comm comm) {
  if (comm == MPI_COMM_NULL) return R_NilValue;
  MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
  SEXP pointer = PROTECT(R_MakeExternalPtr(comm, R_NilValue, R_NilValue));
  Rf_setAttrib(pointer, R_ClassSymbol, PROTECT(Rf_mkString("gorun_comm")));
  UNPROTECT(2);
  return pointer;
}

/* R's own finalizers cannot tell stop() from success. A rank that exits without leaving ends the job. */
static void leave(int status, void *unused) {
  if (status != 0 || forked || exit_is_failure) return;
  begin(NULL, R_NilValue);
  MPI_Finalize();
}

SEXP spoil_exit(SEXP spoiled) {
  exit_is_failure = Rf_asLogical(spoiled);
  return R_NilValue;
}

SEXP join(SEXP script_name) {
  snprintf(script, sizeof script, "%s", Rf_translateChar(Rf_asChar(script_name)));
  begin(NULL, R_NilValue);
  check(MPI_Init(NULL, NULL));
  MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
  MPIX_Set_wait_hook(watch);
  on_exit(leave, NULL);
  return wrap(MPI_COMM_WORLD);
}

SEXP abort_job(SEXP code) {
  MPI_Abort(begin(NULL, R_NilValue), Rf_asInteger(code));
  return R_NilValue;
}

SEXP library_path(void) {
  Dl_info library;
  if (!dladdr((void *)MPIX_Set_wait_hook, &library)) Rf_error("cannot find gorun's library");
  return Rf_mkString(library.dli_fname);
}

SEXP universe_size(void) {
  int *size, found;
  check(MPI_Comm_get_attr(begin(NULL, R_NilValue), MPI_UNIVERSE_SIZE, &size, &found));
  return Rf_ScalarInteger(found ? *size : 1);
}

SEXP device(SEXP n) {
  int platform, index;
  char name[MPI_MAX_ERROR_STRING];
  begin(NULL, R_NilValue);
  check(MPIX_Get_device(Rf_asInteger(n) - 1, &platform, &index, name));
  if (platform < 0) Rf_error("%s", name);
  SEXP result = PROTECT(Rf_mkNamed(VECSXP, (const char *[]){"platform", "device", "name", ""}));
  SET_VECTOR_ELT(result, 0, Rf_ScalarInteger(platform + 1));
  SET_VECTOR_ELT(result, 1, Rf_ScalarInteger(index + 1));
  SET_VECTOR_ELT(result, 2, Rf_mkString(name));
  UNPROTECT(1);
  return result;
}

/* Returns the rank, the size and the local rank. */
SEXP place(SEXP comm) {
  MPI_Comm c = begin(comm, R_NilValue);
  SEXP result = Rf_allocVector(INTSXP, 3);
  MPI_Comm_rank(c, INTEGER(result));
  MPI_Comm_size(c, INTEGER(result) + 1);
  MPIX_Comm_local_rank(c, INTEGER(result) + 2);
  return result;
}

SEXP split(SEXP comm, SEXP color, SEXP key, SEXP timeout) {
  MPI_Comm made;
  check(MPI_Comm_split(begin(comm, timeout), Rf_isNull(color) ? MPI_UNDEFINED : Rf_asInteger(color), Rf_asInteger(key), &made));
  return wrap(made);
}

SEXP duplicate_comm(SEXP comm) {
  MPI_Comm made;
  check(MPI_Comm_dup(begin(comm, R_NilValue), &made));
  return wrap(made);
}

SEXP close_comm(SEXP comm) {
  MPI_Comm c = begin(comm, R_NilValue);
  if (c == MPI_COMM_WORLD) return R_NilValue;
  R_ClearExternalPtr(comm);
  check(MPI_Comm_free(&c));
  return R_NilValue;
}

static SEXP merge(MPI_Comm sides, bool spawned) {
  MPI_Comm merged;
  check(MPI_Intercomm_merge(sides, spawned, &merged));
  check(MPI_Comm_free(&sides));
  return wrap(merged);
}

/* Starts n processes, which call parent. Both return a communicator in which this process is rank 0. */
SEXP spawn(SEXP program, SEXP arguments, SEXP n) {
  const char **words = (const char **)R_alloc(XLENGTH(arguments) + 1, sizeof *words);
  for (R_xlen_t i = 0; i < XLENGTH(arguments); i++) words[i] = Rf_translateChar(STRING_ELT(arguments, i));
  words[XLENGTH(arguments)] = NULL;
  MPI_Comm sides;
  begin(NULL, R_NilValue);
  check(MPI_Comm_spawn(Rf_translateChar(Rf_asChar(program)), (char **)words, Rf_asInteger(n), MPI_INFO_NULL, 0,
                       MPI_COMM_SELF, &sides, MPI_ERRCODES_IGNORE));
  return merge(sides, false);
}

SEXP parent(void) {
  MPI_Comm sides;
  check(MPI_Comm_get_parent(&sides));
  return merge(sides, true);
}
