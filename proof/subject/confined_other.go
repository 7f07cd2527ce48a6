//go:build !linux

package main

import (
	"context"
	"errors"

	"github.com/gorun-mpi/gorun/runtime/mpi"
)

func confined(context.Context, *mpi.Comm, int) error { return errors.ErrUnsupported }
