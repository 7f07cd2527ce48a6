//go:build !amd64 || race

package memcopy

// The race detector cannot see into assembly.
const fastStrings = false

func moveString(_, _ *byte, _ int) {}
