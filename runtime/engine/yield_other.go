//go:build !linux

package engine

import "runtime"

func yieldCPU() { runtime.Gosched() }
