package mpi

import (
	"fmt"
	"math"

	"github.com/gorun-mpi/gorun/runtime/core"
)

// Alloc returns n zeroed elements that the ranks on this host copy from and to directly, which
// makes long messages faster. The collector does not see them: [Free] releases them.
func Alloc[T any](c *Comm, n int) ([]T, error) {
	var bytes []byte
	width := widthOf[T]()
	_, err := bufferOf[T](nil)
	if n < 0 || n > math.MaxInt/max(width, 1) {
		err = fmt.Errorf("%w: %d elements", ErrLength, n)
	}
	if err == nil {
		bytes, err = c.core().Runtime().Alloc(n * width)
	}
	switch {
	case err != nil:
		return nil, c.core().Fail("Alloc", NoRank, core.NoTag, err)
	case len(bytes) == 0:
		return make([]T, n), nil
	}
	return sliceOf[T](bytes, n), nil
}

// Free releases a slice that [Alloc] returned. No part of it may be used afterwards.
func Free[T any](c *Comm, s []T) error {
	buffer, err := bufferOf(s[:cap(s)])
	if err == nil && len(buffer.Bytes) > 0 {
		err = c.core().Runtime().Free(&buffer.Bytes[0])
	}
	return c.core().Fail("Free", NoRank, core.NoTag, err)
}
