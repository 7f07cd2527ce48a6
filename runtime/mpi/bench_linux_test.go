package mpi_test

import (
	"errors"
	"testing"

	"github.com/gorun-mpi/gorun/internal/control"
	"github.com/gorun-mpi/gorun/runtime/bootstrap"
	"github.com/gorun-mpi/gorun/runtime/core"
	"github.com/gorun-mpi/gorun/runtime/core/coretest"
	"github.com/gorun-mpi/gorun/runtime/mpi"
)

// bothEnds repeats a step that plays two ranks on one CPU, which shows what the code alone costs.
func bothEnds(b *testing.B, step func(sender, receiver *mpi.Comm) error) {
	memory, err := control.NewMemory()
	if err != nil {
		b.Fatal(err)
	}
	defer memory.Close()
	jobs := bootstrap.Local(2)
	for _, job := range jobs {
		job.Info().Settings.Transports, job.Info().Memory = []string{"shm"}, memory
	}
	lent, returned := make(chan *mpi.Comm), make(chan struct{})
	b.ReportAllocs()
	errs := coretest.Run(jobs, func(c *core.Comm) (err error) {
		if c.Rank() == 1 {
			lent <- (*mpi.Comm)(c)
			<-returned
			return nil
		}
		defer close(returned)
		for receiver := <-lent; err == nil && b.Loop(); {
			err = step((*mpi.Comm)(c), receiver)
		}
		return err
	})
	if err := errors.Join(errs...); err != nil {
		b.Fatal(err)
	}
}

func BenchmarkSendAndRecv(b *testing.B) {
	ctx, word := b.Context(), make([]float64, 1)
	bothEnds(b, func(sender, receiver *mpi.Comm) error {
		if err := mpi.Send(ctx, sender, word, 1, 0); err != nil {
			return err
		}
		_, err := mpi.Recv(ctx, receiver, word, 0, 0)
		return err
	})
}

func Benchmark100IsendsAndIrecvs(b *testing.B) {
	ctx, words := b.Context(), make([]float64, 101)
	sends, receives := make([]mpi.Request, 100), make([]mpi.Request, 100)
	bothEnds(b, func(sender, receiver *mpi.Comm) error {
		for i := range sends {
			receives[i] = mpi.Irecv(receiver, words[i:i+1], 0, 0)
			sends[i] = mpi.Isend(sender, words[100:], 1, 0)
		}
		return errors.Join(mpi.WaitAll(ctx, receives...), mpi.WaitAll(ctx, sends...))
	})
}
