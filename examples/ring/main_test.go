package main

import (
	"testing"

	"github.com/gorun-mpi/gorun/runtime/mpi/mpitest"
)

func TestRing(t *testing.T) {
	for _, ranks := range []int{1, 2, 5} {
		mpitest.Run(t, ranks, run)
	}
}
