package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gorun-mpi/gorun/bindings/c/ctest"
	"github.com/gorun-mpi/gorun/bindings/langtest"
	"github.com/gorun-mpi/gorun/internal/testbed"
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
	bin, library := langtest.Venv(t, langtest.Wheel(t), "--system-site-packages"), langtest.RLibrary(t)
	shell := langtest.Shell{Env: []string{"R_LIBS=" + library, "OPENBLAS_NUM_THREADS=1"}}
	programs := func(self, role, script string) []string {
		script = filepath.Join(ctest.Root(), "examples/polyglot", script)
		return []string{"-np", "1", self, role, ":", "-np", "1", bin + "/python", script + ".py", ":", "-np", "1", "Rscript", script + ".R"}
	}

	t.Run("example", func(t *testing.T) {
		shell.Expect(t, append([]string{ctest.Command(t, "gorun")}, programs(os.Args[0], "example", "fit")...), 0,
			"rank 1, Python's polyfit: y = 1.0 + 2.0 x\nrank 2, R's lm: y = 1.0 + 2.0 x\nnoise 0.50 over 200000 points\n")
	})

	t.Run("three hosts", func(t *testing.T) {
		bed := ctest.NewBed(t, testbed.Options{NoSSH: true, Expose: []string{filepath.Dir(bin), library}})
		expect := func(want string, args ...string) {
			gorun := bed.Hosts[0].Command("gorun", append([]string{"--timeout", "5m", "--ssh", testbed.Rsh, "-H", bed.Names(":1"), "-x", "R_LIBS"}, args...)...)
			gorun.Env = append(gorun.Env, shell.Env...)
			if output, err := gorun.CombinedOutput(); err != nil || !strings.Contains(string(output), want) {
				t.Errorf("%q: %v; want %q in:\n%s", args, err, want, output)
			}
		}
		expect("rank 1: TypeError: MessagePack cannot hold", programs(bed.Install(os.Args[0]), "values", "testdata/values")...)
		expect("a b c", "-np", "1", "Rscript", "-e",
			`cat(sort(unlist(parallel::clusterEvalQ(gorun::makeGorunCluster(), Sys.info()["nodename"]))))`)
	})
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
