// Package memcopy copies into memory that another CPU reads. It is not part of the public API.
package memcopy

// Copy is the built-in copy for slices of which dst does not start inside src.
//
// An ordinary store first fetches its cache line from the CPU that last read it, only to overwrite
// it. A string move takes whole lines without fetching them, which between two of an EPYC's core
// complexes is three times as fast. Go's own copy never uses one on AMD processors.
func Copy(dst, src []byte) int {
	n := min(len(dst), len(src))
	if n < shortest || !fastStrings || &dst[0] == &src[0] {
		return copy(dst, src)
	}
	moveString(&dst[0], &src[0], n)
	return n
}

// shortest is where a string move has made up for its slow start.
const shortest = 1024
