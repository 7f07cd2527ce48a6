//go:build !(linux && amd64 && !go1.27 && !race && !noresident)

package resident

// Entries returns zeros, since nothing can reside in this build.
func Entries() (start, enter uintptr) { return 0, 0 }

// Serve is never called in this build.
func Serve[Frame any]([]func(*Frame) int, uintptr) {}
