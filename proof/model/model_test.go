package model

import (
	"errors"
	"flag"
	"runtime"
	"testing"

	"go.uber.org/goleak"

	"github.com/gorun-mpi/gorun/internal/control"
	"github.com/gorun-mpi/gorun/runtime/bootstrap"
	"github.com/gorun-mpi/gorun/runtime/core"
	"github.com/gorun-mpi/gorun/runtime/core/coretest"
)

var seeds = flag.Uint64("seeds", 8, "programs for each transport and number of ranks")

// Ranks are goroutines here, so that the race detector sees both ends.
func TestRandomProgramsAgreeWithTheModel(t *testing.T) {
	for _, name := range []string{"inproc", "shm", "tcp"} {
		t.Run(name, func(t *testing.T) {
			defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
			for _, ranks := range []int{1, 2, 5} {
				errs := coretest.Run(jobsOver(t, name, ranks), func(c *core.Comm) error {
					for seed := range *seeds {
						if err := Run(t.Context(), c, seed+uint64(1000*ranks), 1<<20); err != nil {
							return err
						}
					}
					return nil
				})
				if err := errors.Join(errs...); err != nil {
					t.Fatalf("%d ranks: %v", ranks, err)
				}
			}
		})
	}
}

func jobsOver(t *testing.T, name string, ranks int) []bootstrap.Job {
	jobs := bootstrap.Local(ranks)
	for _, job := range jobs {
		job.Info().Settings.Transports = []string{name}
	}
	if name != "shm" {
		return jobs
	}
	if runtime.GOOS != "linux" {
		t.Skip("shm exists only on Linux")
	}
	memory, err := control.NewMemory()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { memory.Close() })
	for _, job := range jobs {
		job.Info().Memory = memory
	}
	return jobs
}
