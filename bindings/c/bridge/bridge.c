//go:build linux

#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdlib.h>

#include "_cgo_export.h"

/* On amd64 and arm64 Linux the first six integers and pointers go in the same registers whatever
 * the function's type, so one call serves every kind of callback. */
int bridge_invoke(word function, word a, word b, word c, word d, word e, word f) {
  return ((int (*)(word, ...))function)(a, b, c, d, e, f);
}

int bridge_python_runs(void) {
  int (*is_initialized)(void) = (int (*)(void))dlsym(RTLD_DEFAULT, "Py_IsInitialized");
  return is_initialized && is_initialized();
}

static void exiting(int status, void *unused) {
  (void)unused;
  gorun_exit(status);
}

int bridge_call_at_exit(void) { return on_exit(exiting, NULL); }

const char *bridge_own_path(void) {
  Dl_info self;
  return dladdr((void *)bridge_own_path, &self) ? self.dli_fname : "";
}
