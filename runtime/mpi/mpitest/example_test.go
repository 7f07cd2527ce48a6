package mpitest_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/gorun-mpi/gorun/runtime/mpi"
	"github.com/gorun-mpi/gorun/runtime/mpi/mpitest"
)

// printer stands for a test's *testing.T, and prints what would fail the test.
type printer struct{ testing.TB }

func (printer) Helper()                        {}
func (printer) Context() context.Context       { return context.Background() }
func (printer) Errorf(format string, a ...any) { fmt.Printf(format+"\n", a...) }

// One rank's error fails the test. The ranks that were waiting for it are released, and add no noise.
func ExampleRun() {
	var t printer
	mpitest.Run(t, 4, func(ctx context.Context, c *mpi.Comm) error {
		if c.Rank() == 2 {
			return fmt.Errorf("got %d, want %d", 5, 4)
		}
		return mpi.Barrier(ctx, c)
	})
	// Output: rank 2 of 4: got 5, want 4
}
