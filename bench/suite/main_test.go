package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gorun-mpi/gorun/bindings/c/ctest"
	"github.com/gorun-mpi/gorun/internal/testenv"
)

// TestSmoke runs gorun and a peer for real. `go run ./bench/suite --effort smoke` tries every part.
func TestSmoke(t *testing.T) {
	testenv.Program(t, "mpicc.openmpi")
	out := t.TempDir()
	suite := func(arguments string) (r report) {
		var progress strings.Builder
		common := []string{"--effort", "smoke", "--no-install", "--no-plots", "--peers", t.TempDir(), "--prefix", ctest.Prefix(t), "--out", out}
		if err := run(t.Context(), append(common, strings.Fields(arguments)...), io.Discard, &progress); err != nil {
			t.Fatalf("%v\n%s", err, &progress)
		}
		encoded, err := os.ReadFile(filepath.Join(out, "results.json"))
		if err := errors.Join(err, json.Unmarshal(encoded, &r)); err != nil || r.Notes != nil {
			t.Fatalf("%v\n%s", err, &progress)
		}
		return r
	}
	// With more than two ranks, MPICH stays out on a small machine, where it would spin.
	first := suite("--ranks 3 sizes programs")
	second := suite("--ranks 3,5 --cases heat,split features programs")
	if len(second.Results) != len(first.Results)+2 || len(second.Runs) != 2 {
		t.Errorf("one case again and two new ones took %d results to %d", len(first.Results), len(second.Results))
	}
	for _, r := range second.Results {
		if !(r.entryOf(goSlices).Ratio > 0 && r.entryOf(gorunC).Ratio > 0) {
			t.Errorf("no ratios in %+v", r)
		}
	}
}

func TestBadArguments(t *testing.T) {
	for arguments, want := range map[string]string{
		"shmem": "no part", "--effort some": "not smoke", "--rounds -1": "negative", "--ranks 7": "nothing to run",
		"--no-run": "no results", "--prefix . shm": "not an installation",
	} {
		err := run(t.Context(), append(strings.Fields(arguments), "--out", t.TempDir()), io.Discard, io.Discard)
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%q gave %v, want %q", arguments, err, want)
		}
	}
}
