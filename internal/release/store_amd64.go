//go:build !race

package release

import (
	"sync/atomic"
	"unsafe"
)

// These assume that amd64 makes stores visible in order, and that Go's compiler emits them in order.

// Store32 is a releasing store.
func Store32(word *atomic.Uint32, value uint32) { *(*uint32)(unsafe.Pointer(word)) = value }

// Store64 is a releasing store.
func Store64(word *atomic.Uint64, value uint64) { *(*uint64)(unsafe.Pointer(word)) = value }
