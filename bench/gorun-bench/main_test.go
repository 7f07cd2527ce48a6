package main

import (
	"context"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/gorun-mpi/gorun/runtime/mpi"
	"github.com/gorun-mpi/gorun/runtime/mpi/mpitest"
)

func output(t *testing.T, ranks int, arguments ...string) string {
	var printed strings.Builder
	mpitest.Run(t, ranks, func(ctx context.Context, c *mpi.Comm) error { return run(ctx, c, arguments, &printed) })
	return printed.String()
}

func TestEveryCasePrintsItsLine(t *testing.T) {
	for _, buffers := range []string{"slices", "alloc", "values"} {
		for name := range gauges(buffers) {
			if _, err := os.Stat("/proc/self"); (name == "memory" || name == "connections") && err != nil || name == "barrier" && buffers != "slices" {
				continue
			}
			line := output(t, 3, "--buffers", buffers, "--batch", "0", name+":203")
			var figure float64
			if _, err := fmt.Sscanf(line, name+" 3 200 %f\n", &figure); err != nil || figure < 0 {
				t.Errorf("%s with %s printed %q", name, buffers, line)
			}
		}
	}
}

func TestAWrongResultIsCaught(t *testing.T) {
	for name, p := range patterns {
		p.step = func(*trial) error { return nil }
		mpitest.Run(t, 2, func(ctx context.Context, c *mpi.Comm) error {
			if name == "barrier" {
				return nil // it has no output, and its check makes the call itself
			}
			_, err := p.measure(&bench{ctx: ctx, comm: c, rank: c.Rank(), size: 2}, 64)
			if c.Rank() == 1 && !strings.Contains(fmt.Sprint(err), "want") {
				t.Errorf("%s did nothing, and gave %v", name, err)
			}
			return nil
		})
	}
}

func TestSweep(t *testing.T) {
	defer func(sizes []int) { sweepSizes = sizes }(sweepSizes)
	sweepSizes = []int{8, 1024}
	printed := output(t, 3, "--batch", "0", "sweep")
	for _, want := range slices.Concat(sweepCases, []string{"rank 1 on", "Every result was right."}) {
		if !strings.Contains(printed, want) {
			t.Errorf("no %q in:\n%s", want, printed)
		}
	}
}

func TestBadArguments(t *testing.T) {
	for arguments, want := range map[string]string{
		"pingping": "no such case", "halo:1k": "number of bytes", "halo:-8": "number of bytes",
		"--buffers values stream": "no such case", "--buffers gpu": "not slices", "--batch NaN": "--batch",
	} {
		if _, err := (&bench{size: 2}).parse(strings.Fields(arguments)); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%q gave %v, want %q", arguments, err, want)
		}
	}
}

func TestBuffersStartAPage(t *testing.T) {
	for _, length := range []int{1, 100, 513, 1 << 20} {
		if s := pageAligned(length); len(s) != length || reflect.ValueOf(s).Pointer()%4096 != 0 {
			t.Errorf("%d elements at %p, want %d", len(s), s, length)
		}
	}
}
