// Package mpitest runs message-passing code inside `go test`, with goroutines for ranks and no launcher.
package mpitest

import (
	"context"
	"errors"
	"slices"
	"testing"

	"github.com/gorun-mpi/gorun/runtime/bootstrap"
	"github.com/gorun-mpi/gorun/runtime/core"
	"github.com/gorun-mpi/gorun/runtime/core/coretest"
	"github.com/gorun-mpi/gorun/runtime/mpi"
)

// Run runs f as each of n ranks, and fails the test if any returns an error or panics.
// The calls that other ranks have made on such a rank then fail too, so the test does not hang.
func Run(t testing.TB, n int, f func(ctx context.Context, c *mpi.Comm) error) {
	t.Helper()
	if n < 1 {
		t.Fatalf("mpitest: a job needs at least one rank, and not %d", n)
	}
	errs := coretest.Run(bootstrap.Local(n), func(c *core.Comm) error { return f(t.Context(), (*mpi.Comm)(c)) })

	// Where one rank failed by itself, the others' loss of it is only noise.
	original := func(err error) bool { return err != nil && !errors.Is(err, mpi.ErrRankFailed) }
	anyOriginal := slices.ContainsFunc(errs, original)
	for rank, err := range errs {
		if original(err) || err != nil && !anyOriginal {
			t.Errorf("rank %d of %d: %v", rank, n, err)
		}
	}
}
