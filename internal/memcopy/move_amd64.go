//go:build !race

package memcopy

import "golang.org/x/sys/cpu"

var fastStrings = cpu.X86.HasERMS

//go:noescape
func moveString(dst, src *byte, n int)
