package core

import "golang.org/x/sys/unix"

// useHugePages spares long copies most of their page-table walks. Few systems give shared memory
// huge pages unasked, but from Linux 6.1 any will merge a stretch of which one page exists.
func useHugePages(memory []byte) {
	if len(memory) < hugePage {
		return
	}
	for offset := 0; offset < len(memory); offset += hugePage {
		memory[offset] = 0
	}
	_ = unix.Madvise(memory, unix.MADV_COLLAPSE) // small pages will do
}
