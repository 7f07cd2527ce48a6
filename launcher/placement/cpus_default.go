//go:build !linux

package placement

import (
	"errors"
	"runtime"
)

// UsableCPUs is the number of CPUs that this process can keep busy.
func UsableCPUs() int { return runtime.NumCPU() }

// Cores fails, since only Linux lets a process be bound.
func Cores(int) ([][]int, error) { return nil, errors.New("--bind-to core needs Linux") }
