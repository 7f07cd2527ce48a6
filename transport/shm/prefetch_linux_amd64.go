package shm

import "unsafe"

// prefetchForWrite asks for a cache line as its only holder, and does not wait.
//
//go:noescape
func prefetchForWrite(address unsafe.Pointer)
