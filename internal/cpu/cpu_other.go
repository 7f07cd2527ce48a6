//go:build !linux

package cpu

import "runtime"

// Yield lets another goroutine run.
func Yield() { runtime.Gosched() }

// Current returns -1, for a CPU that is not known.
func Current() int { return -1 }
