//go:build linux && !amd64

package shm

import "unsafe"

func prefetchForWrite(unsafe.Pointer, uint32) {}
