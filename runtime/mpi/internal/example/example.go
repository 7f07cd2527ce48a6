// Package example lets the examples in the documentation have several ranks.
// It is not part of the public API.
package example

import (
	"context"
	"errors"

	"github.com/gorun-mpi/gorun/runtime/bootstrap"
	"github.com/gorun-mpi/gorun/runtime/core"
	"github.com/gorun-mpi/gorun/runtime/core/coretest"
	"github.com/gorun-mpi/gorun/runtime/mpi"
)

// Gorun stands for `gorun -np N` on a program that calls mpi.Main(f).
func Gorun(n int, f func(ctx context.Context, c *mpi.Comm) error) {
	errs := coretest.Run(bootstrap.Local(n), func(c *core.Comm) error { return f(context.Background(), (*mpi.Comm)(c)) })
	if err := errors.Join(errs...); err != nil {
		panic(err)
	}
}
