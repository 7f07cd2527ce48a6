// Package coretest runs the ranks of a job as goroutines. It is not part of the public API.
package coretest

import (
	"errors"
	"fmt"
	"runtime/debug"
	"sync"

	"github.com/gorun-mpi/gorun/runtime/bootstrap"
	"github.com/gorun-mpi/gorun/runtime/core"
)

// Run runs f as each rank of the jobs, which are from [bootstrap.Local], and returns their errors
// by rank. To the others, a rank that fails, panics or ends its goroutine has died.
func Run(jobs []bootstrap.Job, f func(*core.Comm) error) []error {
	errs := make([]error, len(jobs))
	var ranks sync.WaitGroup
	for rank, job := range jobs {
		ranks.Go(func() { runRank(job, f, &errs[rank]) })
	}
	ranks.Wait()
	return errs
}

func runRank(job bootstrap.Job, f func(*core.Comm) error, result *error) {
	rt, err := core.Open(job, core.Options{Threaded: true})
	if err != nil {
		*result = errors.Join(err, job.Close())
		return
	}
	err = errors.New("its goroutine ended early")
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
		if err != nil {
			*result = errors.Join(err, rt.Abandon())
		}
	}()
	if err = f(rt.World()); err == nil {
		err = rt.Close()
	}
}
