/* A handler that interrupts Go code must run on the signal stack, or it overruns a goroutine's small
 * one. Go sets SA_ONSTACK on the handlers that it finds when it loads. This file covers later ones. */
#include "shim.h"

#include <dlfcn.h>
#include <signal.h>

typedef int sigaction_function(int, const struct sigaction *, struct sigaction *);
typedef sighandler_t signal_function(int, sighandler_t);

static sigaction_function *next_sigaction;
static signal_function *next_signal, *next_sysv_signal;

/* Another library's constructor may install a handler before this one has run. */
__attribute__((constructor)) static void find_next(void) {
  if (next_sigaction) return;
  next_signal = (signal_function *)dlsym(RTLD_NEXT, "signal");
  next_sysv_signal = (signal_function *)dlsym(RTLD_NEXT, "__sysv_signal");
  next_sigaction = (sigaction_function *)dlsym(RTLD_NEXT, "sigaction");
}

static void move_to_signal_stack(int number) {
  struct sigaction action;
  if (next_sigaction(number, NULL, &action) != 0 || action.sa_flags & SA_ONSTACK) return;
  if (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN) return;
  action.sa_flags |= SA_ONSTACK;
  next_sigaction(number, &action, NULL);
}

/* R loads the library too late for the functions below to replace libc's, and it and its packages
 * install these handlers again and again. */
void keep_handlers_on_signal_stack(void) {
  move_to_signal_stack(SIGINT);
  move_to_signal_stack(SIGCHLD);
}

static int sigaction_on_stack(int number, const struct sigaction *action, struct sigaction *old) {
  if (!action) return next_sigaction(number, action, old);
  struct sigaction on_stack = *action;
  on_stack.sa_flags |= SA_ONSTACK;
  return next_sigaction(number, &on_stack, old);
}

static sighandler_t signal_on_stack(int number, sighandler_t handler) {
  struct sigaction action = {.sa_handler = handler, .sa_flags = SA_RESTART}, old;
  return sigaction_on_stack(number, &action, &old) == 0 ? old.sa_handler : SIG_ERR;
}

/* R's handlers for Ctrl-C and Rprof install themselves afresh as they run, which may be in mid-call. */
void intercept_handlers_of(const void *inside) {
  rebind(inside, "signal", (void (*)(void))signal_on_stack);
  rebind(inside, "sigaction", (void (*)(void))sigaction_on_stack);
}

EXPORT int sigaction(int number, const struct sigaction *action, struct sigaction *old) {
  find_next();
  return (core_call ? sigaction_on_stack : next_sigaction)(number, action, old);
}

static sighandler_t install(signal_function **next, int number, sighandler_t handler) {
  find_next();
  sighandler_t old = (*next)(number, handler);
  if (core_call && old != SIG_ERR) move_to_signal_stack(number);
  return old;
}

EXPORT sighandler_t signal(int number, sighandler_t handler) { return install(&next_signal, number, handler); }

/* What signal() becomes in a program compiled as strict ISO C. */
EXPORT sighandler_t __sysv_signal(int number, sighandler_t handler) { return install(&next_sysv_signal, number, handler); }
