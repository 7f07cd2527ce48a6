package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/gorun-mpi/gorun/bindings/c/ctest"
	"github.com/gorun-mpi/gorun/bindings/langtest"
	"github.com/gorun-mpi/gorun/runtime/mpi"
	"github.com/gorun-mpi/gorun/runtime/mpi/value"
)

// The test's own program serves as the Go rank.
func TestMain(m *testing.M) {
	if rank := map[string]func(context.Context, *mpi.Comm) error{"example": run, "values": values}[os.Args[len(os.Args)-1]]; rank != nil {
		mpi.Main(rank)
		return
	}
	m.Run()
}

func TestThreeLanguages(t *testing.T) {
	python := filepath.Join(langtest.Venv(t, langtest.Wheel(t), "--system-site-packages"), "python")
	shell := langtest.Shell{Env: []string{"R_LIBS=" + langtest.RLibrary(t), "OPENBLAS_NUM_THREADS=1"}}
	job := func(role, script string) []string {
		return []string{
			ctest.Command(t, "gorun"), "-np", "1", os.Args[0], role,
			":", "-np", "1", python, script + ".py", ":", "-np", "1", "Rscript", script + ".R",
		}
	}
	shell.Expect(t, job("example", "fit"), 0,
		"rank 1, Python's polyfit: y = 1.0 + 2.0 x\nrank 2, R's lm: y = 1.0 + 2.0 x\nnoise 0.50 over 200000 points\n")
	shell.Expect(t, job("values", "testdata/values"), 0, "rank 1: TypeError: MessagePack cannot hold")
}

type everything struct {
	Nothing *int
	Flag    bool
	Numbers []int64
	Ratio   float32
	Text    string
	Bytes   []byte
	Counts  map[string]int
	Fits    []fit
	Root    complex128
	When    time.Time
}

// values has the other ranks pass back, through every call, what they decode.
func values(ctx context.Context, c *mpi.Comm) error {
	want := everything{
		Flag: true, Numbers: []int64{-33, 1 << 40}, Ratio: 0.5, Text: "é", Bytes: []byte{0, 255}, Counts: map[string]int{"a": 1},
		Fits: []fit{{"none", 1, 0.1}}, Root: 1 + 2i, When: time.Unix(1e9, 25e7),
	}
	var err error
	verify := func(call string, got []everything, callErr error) {
		for _, one := range got {
			if one.When.Equal(want.When) {
				one.When = want.When
			}
			if err == nil && !reflect.DeepEqual(one, want) {
				err = fmt.Errorf("%s gave %+v, want %+v", call, one, want)
			}
		}
		if callErr != nil {
			err = callErr
		}
	}
	copies := slices.Repeat([]everything{want}, c.Size())

	verify("Send", nil, value.Send(ctx, c, want, 1, 0))
	passed, _, recvErr := value.Recv[everything](ctx, c, 2, 0)
	verify("Recv", []everything{passed}, recvErr)
	_, scatterErr := value.Scatter(ctx, c, copies, 0)
	verify("Scatter", nil, scatterErr)
	got, callErr := value.Allgather(ctx, c, want)
	verify("Allgather", got, callErr)
	got, callErr = value.Alltoall(ctx, c, copies)
	verify("Alltoall", got, callErr)
	got, callErr = value.Allreduce(ctx, c, copies[:1], func(a, b []everything) []everything { return append(a, b...) })
	verify("Allreduce", append(got, make([]everything, c.Size()-len(got))...), callErr)

	_, excuse := value.Allgather(ctx, c, 0)
	fmt.Println(excuse)
	return err
}
