//go:build !linux

package cpu

import "runtime"

// yield lets another goroutine run.
func yield() { runtime.Gosched() }

// Current returns -1, for a CPU that is not known.
func Current() int { return -1 }

func visit(int) {}
