/* Redirects the calls of a library that was loaded, and bound to libc, before this one. */
#include "shim.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <unistd.h>

/* glibc has already made the addresses in a dynamic section absolute. */
static uintptr_t dynamic(const struct link_map *library, int tag) {
  for (const ElfW(Dyn) *entry = library->l_ld; entry->d_tag != DT_NULL; entry++)
    if (entry->d_tag == tag) return entry->d_un.d_val;
  return 0;
}

void rebind(const void *inside, const char *name, void (*replacement)(void)) {
  Dl_info info;
  struct link_map *library;
  if (!dladdr1(inside, &info, (void **)&library, RTLD_DL_LINKMAP)) return;
  int memory = open("/proc/self/mem", O_WRONLY | O_CLOEXEC); /* through which a read-only table can be written */
  if (memory < 0) return;
  const ElfW(Sym) *symbols = (void *)dynamic(library, DT_SYMTAB);
  const char *names = (void *)dynamic(library, DT_STRTAB);
  const int tables[][2] = {{DT_JMPREL, DT_PLTRELSZ}, {DT_RELA, DT_RELASZ}};
  for (int t = 0; t < 2; t++) {
    const ElfW(Rela) *slots = (void *)dynamic(library, tables[t][0]);
    for (size_t i = 0, count = dynamic(library, tables[t][1]) / sizeof *slots; i < count; i++)
      if (strcmp(names + symbols[ELF64_R_SYM(slots[i].r_info)].st_name, name) == 0 &&
          pwrite(memory, &replacement, sizeof replacement, library->l_addr + slots[i].r_offset) < 0)
        break;
  }
  close(memory);
}
