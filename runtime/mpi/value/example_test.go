package value_test

import (
	"context"
	"fmt"
	"maps"
	"strings"

	"github.com/gorun-mpi/gorun/runtime/mpi"
	"github.com/gorun-mpi/gorun/runtime/mpi/internal/example"
	"github.com/gorun-mpi/gorun/runtime/mpi/value"
)

// In these examples, example.Gorun(N, f) stands for `gorun -np N` on a program that calls mpi.Main(f).
func ExampleSend() {
	type task struct {
		Name  string
		Files []string
	}
	example.Gorun(2, func(ctx context.Context, c *mpi.Comm) error {
		if c.Rank() == 0 {
			return value.Send(ctx, c, task{"index", []string{"a.txt", "b.txt"}}, 1, 0)
		}
		got, _, err := value.Recv[task](ctx, c, 0, 0)
		fmt.Printf("%+v\n", got)
		return err
	})
	// Output: {Name:index Files:[a.txt b.txt]}
}

func ExampleSend_unexported() {
	type account struct {
		Owner   string
		balance int
	}
	example.Gorun(1, func(ctx context.Context, c *mpi.Comm) error {
		fmt.Println(value.Send(ctx, c, account{"Ada", 5}, 0, 0))
		return nil
	})
	// Output: rank 0: value.Send(to 0, tag 0): the value cannot travel whole: value_test.account: field balance of value_test.account is unexported: export it, or tag it `msgpack:"-"` to leave it behind
}

func ExampleBcast() {
	example.Gorun(2, func(ctx context.Context, c *mpi.Comm) error {
		var settings map[string]float64
		if c.Rank() == 0 {
			settings = map[string]float64{"step": 0.01}
		}
		settings, err := value.Bcast(ctx, c, settings, 0)
		fmt.Println(settings)
		return err
	})
	// Output:
	// map[step:0.01]
	// map[step:0.01]
}

func ExampleGather() {
	example.Gorun(3, func(ctx context.Context, c *mpi.Comm) error {
		all, err := value.Gather(ctx, c, strings.Repeat("*", c.Rank()+1), 0)
		if c.Rank() == 0 {
			fmt.Println(all)
		}
		return err
	})
	// Output: [* ** ***]
}

func ExampleAllreduce() {
	union := func(a, b map[string]bool) map[string]bool {
		maps.Copy(a, b)
		return a
	}
	seen := []string{"owl", "fox", "owl"}
	example.Gorun(3, func(ctx context.Context, c *mpi.Comm) error {
		all, err := value.Allreduce(ctx, c, map[string]bool{seen[c.Rank()]: true}, union)
		if c.Rank() == 0 {
			fmt.Println(all)
		}
		return err
	})
	// Output: map[fox:true owl:true]
}
