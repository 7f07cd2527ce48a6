package memcopy

import (
	"bytes"
	"testing"
)

func TestCopyAgreesWithTheBuiltIn(t *testing.T) {
	src := make([]byte, 3*shortest)
	for i := range src {
		src[i] = byte(i%251 + 1)
	}
	for _, n := range []int{0, 1, shortest - 1, shortest, 2*shortest + 3} {
		for offset := range 65 {
			got, want := make([]byte, len(src)), make([]byte, len(src))
			if Copy(got[offset:offset+n], src[1:]) != copy(want[offset:offset+n], src[1:]) || !bytes.Equal(got, want) {
				t.Fatalf("%d bytes to offset %d", n, offset)
			}
		}
	}
}
