/* Loads the Go core when a call first needs it, and keeps calls from it when they would do harm. */
#include "shim.h"

#include <dlfcn.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>

struct gorun_state state;
core_function *core_call;
bool host_resets_handlers;

word constant(const char *name) {
  const struct gorun_constant *c = constants;
  while (strcmp(c->name, name) != 0) c++;
  return c->native;
}

void die(const char *format, ...) {
  char text[PATH_MAX + 256];
  va_list args;
  va_start(args, format);
  vsnprintf(text, sizeof text, format, args);
  va_end(args);
  fprintf(stderr, "gorun: %s\n", text);
  exit(1);
}

/* A forked child has none of Go's threads, so it would hang in the core. */
static void after_fork(void) {
  state.phase = FORKED;
  state.epoch++;
}

/* Go reserves address space that it never fills, and dies obscurely when a limit refuses it. */
static void check_address_space(void) {
  const size_t needed = (size_t)1536 << 20;
  struct rlimit limit;
  if (getrlimit(RLIMIT_AS, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) return;
  void *trial = mmap(NULL, needed, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (trial == MAP_FAILED)
    die("the MPI library needs %zu MiB of address space, though little memory, and the limit of %llu MiB leaves less.\n"
        "       Raise `ulimit -v`; under Grid Engine, raise h_vmem or limit h_rss instead.",
        needed >> 20, (unsigned long long)limit.rlim_cur >> 20);
  munmap(trial, needed);
}

static void *open_core(void) {
  Dl_info self;
  char path[PATH_MAX + sizeof CORE_PATH];
  if (!dladdr(&state, &self) || !realpath(self.dli_fname, path)) die("cannot find the MPI library's own folder");
  strcpy(strrchr(path, '/') + 1, CORE_PATH);

  /* Go's threads keep the mask that they start with, so the program's handlers run only on its own threads,
   * but for the few signals that Go never blocks. */
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  /* They keep this slack too, by which their timers may be late. Without it Go's monitor thread
   * wakes thousands of times a second while C computes, and takes a twentieth of the CPU. */
  const int own_slack = prctl(PR_GET_TIMERSLACK), slack_nanoseconds = 2000000;
  prctl(PR_SET_TIMERSLACK, (unsigned long)slack_nanoseconds);
  void *core = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  prctl(PR_SET_TIMERSLACK, (unsigned long)own_slack);
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  if (!core) die("cannot load the MPI library's core: %s", dlerror());
  return core;
}

static void load(void) {
  check_address_space();
  void *core = open_core();
  int (*describe)(struct gorun_library *) = (int (*)(struct gorun_library *))dlsym(core, "gorun_load");
  struct gorun_library library = {constants, sizeof(handle), STATUS_SIZE, STATUS_PUBLIC, STATUS_PRIVATE, &state};
  if (!describe(&library)) die("this process uses MPI through " ABI_NAME " and through another one; it can have only one");
  core_call = ((core_function *(*)(void))dlsym(core, "gorun_entry"))();
  const void *inside_r = dlsym(RTLD_DEFAULT, "R_gc");
  host_resets_handlers = inside_r != NULL;
  if (inside_r) intercept_handlers_of(inside_r);
  /* gorun reads through a pipe, where C would hold output back and lose it if the job is ended.
   * A buffer of one byte means that the program has asked for none. */
  if (getenv("GORUN_RANK") && __fbufsize(stdout) != 1) setlinebuf(stdout);
  /* Go's threads never block SIGCHLD, so its handler must be safe before there is a child to send it. */
  pthread_atfork(keep_handlers_on_signal_stack, NULL, after_fork);
}

int enter_carefully(const char *name, bool anytime, word *frame) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  switch (phase()) {
  case FORKED:
    fprintf(stderr, "gorun: %s was called in a forked child; only the process that called MPI_Init may use MPI\n", name);
    return constant("MPI_ERR_OTHER");
  case UNSTARTED:
    if (!anytime) die("%s was called before MPI_Init", name);
    break;
  case FINISHED:
    if (!anytime) die("%s was called after MPI_Finalize", name);
    break;
  case RUNNING:
    break;
  }
  pthread_once(&once, load);
  if (host_resets_handlers) keep_handlers_on_signal_stack();
  return core_call(frame);
}
