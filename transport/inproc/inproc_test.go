package inproc

import (
	"testing"

	"github.com/gorun-mpi/gorun/transport/transporttest"
)

func TestContract(t *testing.T) { transporttest.Run(t, Driver) }
