// Command brood fills the job's universe with copies of itself, and each process prints its host.
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/gorun-mpi/gorun/runtime/bootstrap"
	"github.com/gorun-mpi/gorun/runtime/core"
)

func main() {
	ctx := context.Background()
	rt := must(core.Open(must(bootstrap.Join()), core.Options{}))
	role, family := "child", must(rt.Parent())
	if family == nil {
		role, family = "parent", must(rt.World().Spawn(ctx, 0, func() ([]bootstrap.SpawnProgram, error) {
			return []bootstrap.SpawnProgram{{Args: os.Args, Ranks: rt.Info().Universe - 1}}, nil
		}))
	}
	fmt.Println(role, must(os.Hostname()))
	must(0, family.Part(ctx))
	must(0, rt.Close())
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
