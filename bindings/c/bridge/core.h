/* What a C library and the Go core say to each other. */
#ifndef GORUN_CORE_H
#define GORUN_CORE_H

#include <stdint.h>

typedef intptr_t word;

/* Runs a call. frame is its number, followed by its arguments. */
typedef int core_function(word *frame);

enum gorun_phase { UNSTARTED, RUNNING, FINISHED, FORKED };

/* The core writes this, and the library reads it. After a fork the core is gone, and the library writes it. */
struct gorun_state {
  int32_t phase;
  uint32_t epoch; /* changes when a communicator or datatype is freed, and with the phase */
  void *caller;   /* where the latest call returns to; the library writes it */
};

struct gorun_constant {
  const char *name, *family;
  word standard, native;
};

/* The argument of gorun_load. */
struct gorun_library {
  const struct gorun_constant *constants; /* the last has no name */
  int handle_size;
  int status_size, status_public, status_private; /* as in calls.StatusLayout */
  struct gorun_state *state;
};

#endif
