package shm

import "unsafe"

// prefetchForWrite asks for cache lines as their only holder. It does not wait, and cannot fault.
//
//go:noescape
func prefetchForWrite(address unsafe.Pointer, size uint32)
