// Taskfarm counts primes on workers that may die. Rank 0 sees to it that their tasks are still done.
//
//	gorun -np 4 --on-failure continue ./examples/taskfarm --crash 2
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/gorun-mpi/gorun/runtime/mpi"
)

const (
	tasks  = 100
	span   = 10_000 // numbers in a task
	answer = 78_498 // primes below a million

	farmer = 0
	tag    = 0
	noMore = -1
)

var (
	crash = flag.Int("crash", 0, "the worker that dies with a task in hand")
	stall = flag.Int("stall", 0, "the worker that keeps its task until you kill it, or its host")
)

func main() {
	flag.Parse()
	mpi.Main(run)
}

func run(ctx context.Context, c *mpi.Comm) (err error) {
	total := []int{0}
	if c.Rank() == farmer {
		total[0], err = farm(ctx, c)
	} else {
		err = work(ctx, c)
	}
	if err != nil {
		return err
	}
	survivors, err := share(ctx, c, total)
	if err != nil {
		return err
	}
	if total[0] != answer {
		return fmt.Errorf("counted %d primes, and there are %d", total[0], answer)
	}
	if c.Rank() == farmer {
		fmt.Printf("%d primes, and %d of %d ranks are left\n", total[0], survivors.Size(), c.Size())
	}
	return nil
}

// farm tends each worker from a goroutine, and itself does the tasks that they leave.
func farm(ctx context.Context, c *mpi.Comm) (total int, err error) {
	var mutex sync.Mutex
	var pending []int
	for task := range tasks {
		pending = append(pending, task)
	}
	next := func(primes int) (task int) {
		mutex.Lock()
		defer mutex.Unlock()
		if total += primes; len(pending) == 0 {
			return noMore
		}
		task, pending = pending[0], pending[1:]
		return task
	}
	firsts := make([]int, c.Size())
	for worker := 1; worker < c.Size(); worker++ {
		firsts[worker] = next(0)
	}

	var tenders errgroup.Group
	for worker := 1; worker < c.Size(); worker++ {
		tenders.Go(func() error {
			task, err := tend(ctx, c, worker, firsts[worker], next)
			if !errors.Is(err, mpi.ErrRankFailed) {
				return err
			}
			mutex.Lock()
			defer mutex.Unlock()
			if task != noMore {
				pending = append(pending, task)
			}
			return nil
		})
	}
	err = tenders.Wait()
	for _, task := range pending {
		total += countPrimes(task)
	}
	return total, err
}

// tend keeps a worker busy. With an error it returns the task that was not done.
func tend(ctx context.Context, c *mpi.Comm, worker, task int, next func(primes int) int) (int, error) {
	for primes := []int{0}; task != noMore; task = next(primes[0]) {
		if _, err := mpi.Sendrecv(ctx, c, primes, []int{task}, worker, worker, tag); err != nil {
			return task, err
		}
	}
	return noMore, mpi.Send(ctx, c, []int{noMore}, worker, tag)
}

func work(ctx context.Context, c *mpi.Comm) error {
	for task := []int{0}; ; {
		if _, err := mpi.Recv(ctx, c, task, farmer, tag); err != nil || task[0] == noMore {
			return err
		}
		switch c.Rank() {
		case *crash:
			os.Exit(1)
		case *stall:
			fmt.Printf("rank %d, process %d, stalls\n", c.Rank(), os.Getpid())
			time.Sleep(time.Hour)
		}
		if err := mpi.Send(ctx, c, []int{countPrimes(task[0])}, farmer, tag); err != nil {
			return err
		}
	}
}

// share gives all survivors the total. A death may fail the Bcast on only some of them, so they
// agree on whether to try again.
func share(ctx context.Context, c *mpi.Comm, total []int) (*mpi.Comm, error) {
	for {
		survivors, err := c.Shrink(ctx)
		if err != nil {
			return nil, err
		}
		err = mpi.Bcast(ctx, survivors, total, farmer)
		if done, err := survivors.Agree(ctx, err == nil); err != nil && !errors.Is(err, mpi.ErrRankFailed) {
			return nil, err
		} else if done {
			return survivors, nil
		}
		c = survivors
	}
}

func countPrimes(task int) (primes int) {
	for n := max(task*span, 2); n < (task+1)*span; n++ {
		divisor := 2
		for divisor*divisor <= n && n%divisor != 0 {
			divisor++
		}
		if divisor*divisor > n {
			primes++
		}
	}
	return primes
}
