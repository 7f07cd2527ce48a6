//go:build linux

#define _GNU_SOURCE
#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>
#include <unistd.h>

#include "_cgo_export.h"

/* On amd64 and arm64 Linux the first six integers and pointers go in the same registers whatever
 * the function's type, so one call serves every kind of callback. */
int bridge_invoke(word function, word a, word b, word c, word d, word e, word f) {
  return ((int (*)(word, ...))function)(a, b, c, d, e, f);
}

/* The way in for every thread that is not resident. */
static int call_by_cgo(word *frame) {
  static _Thread_local int known;
  if (!known) gorun_thread();
  known = 1;
  return gorun_call(frame);
}

/* Returns the fastest way into the core. The library calls it once, after gorun_load. */
core_function *gorun_entry(void) {
  struct gorun_resident_entries_return entries = gorun_resident_entries();
  if (!entries.r0 || gettid() != getpid()) return call_by_cgo;
  ((void (*)(void (*)(void)))entries.r0)(gorun_reside);
  return (core_function *)entries.r1;
}

word bridge_cgo_entry(void) { return (word)call_by_cgo; }

/* Returns the file that an address was loaded from, and changes the address to the one that it has there. */
const char *bridge_locate(word *address) {
  Dl_info info;
  struct link_map *map;
  if (!dladdr1((void *)*address, &info, (void **)&map, RTLD_DL_LINKMAP)) return "";
  *address -= map->l_addr;
  return *map->l_name ? map->l_name : "/proc/self/exe";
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
