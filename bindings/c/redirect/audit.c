/* gorun names this library in LD_AUDIT. When a program asks the loader for an MPI library, by any
 * path or none, it gets gorun's library of the same ABI. Nothing else is touched.
 *
 * It uses no libc, so it works with whichever one the program has. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/syscall.h>

#define EXPORT __attribute__((visibility("default")))
#define COUNT(array) (sizeof(array) / sizeof *(array))

static const struct {
  const char *name, *ours; /* ours is relative to this library */
} replacements[] = {
    {"libmpi.so.40", "libmpi.so.40"},
    {"libmpi.so.12", "libmpi.so.12"},
    {"libmpich.so.12", "libmpi.so.12"},
    {"libmpi_abi.so.1", "../libmpi_abi.so.1"},
};

/* The starts of the names of Open MPI's and MPICH's Fortran libraries. */
static const char *const fortran[] = {"libmpi_mpifh", "libmpi_usempi", "libmpifort", "libmpichfort"};

static long system_call(long number, long a, long b, long c, long d) {
#if defined(__x86_64__)
  register long r10 __asm__("r10") = d;
  __asm__ volatile("syscall" : "+a"(number) : "D"(a), "S"(b), "d"(c), "r"(r10) : "rcx", "r11", "memory");
  return number;
#elif defined(__aarch64__)
  register long x8 __asm__("x8") = number, x0 __asm__("x0") = a, x1 __asm__("x1") = b, x2 __asm__("x2") = c, x3 __asm__("x3") = d;
  __asm__ volatile("svc 0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2), "r"(x3) : "memory");
  return x0;
#endif
}

static const char *base_name(const char *path) {
  const char *name = path;
  for (; *path; path++)
    if (*path == '/') name = path + 1;
  return name;
}

/* Returns what follows prefix in text, or NULL if text does not start so. */
static const char *after(const char *text, const char *prefix) {
  for (; *prefix; prefix++, text++)
    if (*text != *prefix) return NULL;
  return text;
}

/* Appends to the string in a buffer of PATH_MAX bytes, and returns its length. */
static size_t append(char *buffer, size_t length, const char *text) {
  while (*text && length < PATH_MAX - 1) buffer[length++] = *text++;
  buffer[length] = 0;
  return length;
}

static char path[PATH_MAX];
static size_t folder_length;

/* The loader gives this to constructors. The library's own path is its entry in LD_AUDIT. */
__attribute__((constructor)) static void find_folder(int argc, char **argv, char **environment) {
  (void)argc, (void)argv;
  for (; *environment; environment++) {
    const char *list = after(*environment, "LD_AUDIT=");
    for (const char *entry = list, *at = list; at && *at; at++) {
      if (*at == ':') entry = at + 1;
      if (!after(at, "/gorun/redirect.so")) continue;
      append(path, 0, entry);
      folder_length = at + sizeof "/gorun" - entry;
      return;
    }
  }
}

static void refuse(const char *library, const char *why) {
  char text[PATH_MAX];
  size_t length = append(text, 0, "gorun: this program loads ");
  length = append(text, length, library);
  length = append(text, length, why);
  system_call(SYS_write, 2, (long)text, length, 0);
  system_call(SYS_exit_group, 126, 0, 0, 0);
}

EXPORT unsigned la_version(unsigned version) { return version < LAV_CURRENT ? version : LAV_CURRENT; }

/* Sets path to our library for a file name, if there is one. */
static bool replace(const char *name) {
  for (size_t i = 0; i < COUNT(replacements); i++) {
    const char *rest = after(name, replacements[i].name);
    if (rest && (!*rest || *rest == '.')) return append(path, folder_length, replacements[i].ours);
  }
  return false;
}

EXPORT char *la_objsearch(const char *wanted, uintptr_t *cookie, unsigned flag) {
  (void)cookie;
  static bool replaced;
  const char *name = base_name(wanted), *version = after(name, "libmpi.so");
  if (flag != LA_SER_ORIG) return (char *)wanted;
  if (replace(name)) return replaced = true, path;
  if (!version || *version) return (char *)wanted;

  /* A name without a version stands for the library that the program has already, as in Rmpi,
   * or else for the one that it is a link to. */
  char target[PATH_MAX];
  long length = name == wanted ? 0 : system_call(SYS_readlinkat, AT_FDCWD, (long)wanted, (long)target, sizeof target - 1);
  target[length > 0 ? length : 0] = 0;
  replaced = replaced || replace(base_name(target));
  return replaced ? path : (char *)wanted;
}

static const char *soname(const struct link_map *map) {
  ElfW(Addr) strings = 0, offset = 0;
  for (const ElfW(Dyn) *entry = map->l_ld; entry && entry->d_tag != DT_NULL; entry++) {
    if (entry->d_tag == DT_STRTAB) strings = entry->d_un.d_ptr;
    if (entry->d_tag == DT_SONAME) offset = entry->d_un.d_val;
  }
  if (!strings || !offset) return "";
  /* The loader relocates the entry unless it is read-only. */
  return (const char *)(strings < map->l_addr ? strings + map->l_addr : strings) + offset;
}

static bool is_ours(const char *file) {
  for (size_t i = 0; i < folder_length; i++)
    if (file[i] != path[i]) return false;
  return true;
}

/* Catches what la_objsearch could not replace, which would run as a job of one rank. */
EXPORT unsigned la_objopen(struct link_map *map, Lmid_t namespace, uintptr_t *cookie) {
  (void)namespace, (void)cookie;
  const char *name = soname(map);
  for (size_t i = 0; i < COUNT(fortran); i++)
    if (after(name, fortran[i]))
      refuse(name, ", which is MPI for Fortran. gorun has no Fortran bindings.\n"
                   "       Run the program with the mpirun of the MPI that it was built with.\n");
  if ((after(name, "libmpi.so.") || after(name, "libmpich.so.")) && !is_ours(map->l_name))
    refuse(map->l_name, ", another MPI library, which gorun cannot replace under that name.\n"
                        "       It replaces libmpi.so.40, libmpi.so.12, libmpich.so.12 and libmpi_abi.so.1.\n");
  return 0;
}
