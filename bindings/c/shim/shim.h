/* The C side of one library. It is compiled once for each ABI, with ABI_standard, ABI_openmpi or ABI_mpich. */
#define _GNU_SOURCE
#include <stdbool.h>
#include <string.h>

#include "../bridge/core.h"

#if defined(ABI_standard)
typedef word handle;
#define ABI_NAME "the standard ABI"
#define CORE_PATH "gorun/libgorun.so"
enum { HANDLES_ARE_ADDRESSES = false };
enum { VERSION = 5, SUBVERSION = 0, STATUS_SIZE = 32, STATUS_PUBLIC = 0, STATUS_PRIVATE = 16 };
#elif defined(ABI_openmpi)
typedef word handle;
#define ABI_NAME "Open MPI's ABI"
#define CORE_PATH "libgorun.so"
enum { HANDLES_ARE_ADDRESSES = true };
enum { VERSION = 3, SUBVERSION = 1, STATUS_SIZE = 24, STATUS_PUBLIC = 0, STATUS_PRIVATE = 16 };
#elif defined(ABI_mpich)
typedef int handle;
#define ABI_NAME "MPICH's ABI"
#define CORE_PATH "libgorun.so"
enum { HANDLES_ARE_ADDRESSES = false };
enum { VERSION = 3, SUBVERSION = 1, STATUS_SIZE = 20, STATUS_PUBLIC = 8, STATUS_PRIVATE = 0 };
#endif

#define EXPORT __attribute__((visibility("default")))

/* A call is defined under its PMPI name, so that a profiler can replace the weak MPI name. */
#define PROFILED(name) EXPORT extern __typeof__(P##name) name __attribute__((weak, alias("P" #name)))

#pragma GCC visibility push(hidden)

extern const struct gorun_constant constants[];
extern struct gorun_state state;
extern core_function *core_call;
extern bool host_resets_handlers;

__attribute__((noreturn, format(printf, 1, 2))) void die(const char *format, ...);
word constant(const char *name);
int enter_carefully(const char *name, bool anytime, word *frame);
void keep_handlers_on_signal_stack(void);
void intercept_handlers_of(const void *inside);

/* Has the library that holds an address call a replacement for a function, if the system allows. */
void rebind(const void *inside, const char *name, void (*replacement)(void));

static inline enum gorun_phase phase(void) { return __atomic_load_n(&state.phase, __ATOMIC_ACQUIRE); }

static inline __attribute__((always_inline)) int enter(const char *name, bool anytime, word *frame) {
  __atomic_store_n(&state.caller, __builtin_return_address(0), __ATOMIC_RELAXED);
  if (__builtin_expect(phase() == RUNNING && !host_resets_handlers, 1)) return core_call(frame);
  return enter_carefully(name, anytime, frame);
}

/* What a call once said about a handle. It holds while the epoch does, which is never zero once there is a memo. */
struct memo {
  word handle, results[2];
  uint32_t epoch;
};
enum { MEMOS = 8 };

/* Answers a call that takes a handle and gives results of the given sizes, from memos if it can. */
static inline int recall(const char *name, word *frame, struct memo *memos, int results, const int *sizes) {
  struct memo *memo = &memos[(uint64_t)frame[1] * 0x9e3779b97f4a7c15 >> 61];
  uint32_t epoch = __atomic_load_n(&state.epoch, __ATOMIC_RELAXED);
  if (epoch != 0 && memo->epoch == epoch && memo->handle == frame[1] && frame[2] && frame[1 + results]) {
    for (int i = 0; i < results; i++) memcpy((void *)frame[2 + i], &memo->results[i], sizes[i]);
    return 0;
  }
  int error = enter(name, false, frame);
  if (error) return error;
  memo->handle = frame[1];
  memo->epoch = epoch;
  for (int i = 0; i < results; i++) memcpy(&memo->results[i], (void *)frame[2 + i], sizes[i]);
  return 0;
}

#pragma GCC visibility pop
