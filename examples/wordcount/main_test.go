package main

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gorun-mpi/gorun/runtime/mpi"
	"github.com/gorun-mpi/gorun/runtime/mpi/mpitest"
)

func count(t *testing.T, ranks int, paths ...string) string {
	var output strings.Builder
	mpitest.Run(t, ranks, func(ctx context.Context, c *mpi.Comm) error { return run(ctx, c, paths, &output) })
	return strings.Join(strings.Fields(output.String()), " ")
}

func TestSharesCutNoWord(t *testing.T) {
	var paths []string
	for _, text := range []string{"\ufeffThe café,\r\nthe CAFÉ\r\n\r\nand the end", "", "end\n"} {
		path := filepath.Join(t.TempDir(), "text")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		paths = append(paths, path)
	}
	for ranks := 1; ranks <= 9; ranks++ {
		if got, want := count(t, ranks, paths...), "3 the 2 café 2 end 1 and"; got != want {
			t.Errorf("%d ranks counted %q, want %q", ranks, got, want)
		}
	}
}

func TestRealFiles(t *testing.T) {
	if got := count(t, 3, "../../LICENSE", "main.go"); !strings.Contains(got, " the ") {
		t.Errorf("the commonest words are %q", got)
	}
}
