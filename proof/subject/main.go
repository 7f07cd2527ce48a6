// Command subject is the job that the proof's tests run, harm and judge. Its first argument is a
// scenario. Wrong data makes it print a line that starts with WRONG, whatever else then happens.
package main

import (
	"context"
	"fmt"
	"os"
	"strconv"

	"github.com/gorun-mpi/gorun/proof/model"
	"github.com/gorun-mpi/gorun/runtime/core"
	"github.com/gorun-mpi/gorun/runtime/mpi"
)

var scenarios = map[string]func(ctx context.Context, c *mpi.Comm, n int) error{
	"programs": programs,
	"confined": confined,
	"churn":    churn,
	"survive":  survive,
	"huge":     huge,
	"soak":     soak,
}

func main() {
	mpi.Main(func(ctx context.Context, c *mpi.Comm) error {
		if len(os.Args) != 3 || scenarios[os.Args[1]] == nil {
			return fmt.Errorf("usage: %s SCENARIO NUMBER", os.Args[0])
		}
		n, err := strconv.Atoi(os.Args[2])
		if err != nil {
			return err
		}
		return scenarios[os.Args[1]](ctx, c, n)
	})
}

// wrong reports wrong data at once, since the job may be ended before an error could.
func wrong(format string, args ...any) error {
	fmt.Printf("WRONG: "+format+"\n", args...)
	return fmt.Errorf(format, args...)
}

func runProgram(ctx context.Context, c *mpi.Comm, seed int) error {
	return model.Run(ctx, (*core.Comm)(c), uint64(seed), 2<<20)
}

// programs runs n random programs.
func programs(ctx context.Context, c *mpi.Comm, n int) error {
	for seed := range n {
		if err := runProgram(ctx, c, seed); err != nil {
			return err
		}
	}
	return nil
}
