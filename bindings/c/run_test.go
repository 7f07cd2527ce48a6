package c

import (
	"bytes"
	"context"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gorun-mpi/gorun/bindings/c/ctest"
)

// patience only tells a hang from a busy machine.
var patience = flag.Duration("patience", 3*time.Minute, "how long one job may take")

func testdata(name string) string { return filepath.Join(ctest.Root(), "bindings/c/testdata", name) }

// outcome is a command that has ended.
type outcome struct {
	t              *testing.T
	status         int
	stdout, stderr string
}

// command returns a command that runs in an empty folder, with the installation on its PATH.
func command(t *testing.T, name string, args ...string) *exec.Cmd {
	t.Helper()
	ctx, cancel := context.WithCancel(context.Background())
	t.Cleanup(cancel)
	c := exec.CommandContext(ctx, name, args...)
	c.Dir = t.TempDir()
	c.Env = append(c.Environ(), "PATH="+filepath.Join(ctest.Prefix(t), "bin")+":"+os.Getenv("PATH"))
	return c
}

func run(t *testing.T, c *exec.Cmd) outcome {
	t.Helper()
	var stdout, stderr bytes.Buffer
	c.Stdout, c.Stderr, c.WaitDelay = &stdout, &stderr, *patience
	if err := c.Start(); err != nil {
		t.Fatal(err)
	}
	hang := time.AfterFunc(*patience, func() { _ = c.Process.Kill() })
	_ = c.Wait() // the status says more
	if !hang.Stop() {
		t.Fatalf("%s hung\n%s%s", c, &stdout, &stderr)
	}
	return outcome{t, c.ProcessState.ExitCode(), stdout.String(), stderr.String()}
}

func gorun(t *testing.T, args ...string) outcome {
	t.Helper()
	return run(t, command(t, ctest.Command(t, "gorun"), args...))
}

func (o outcome) ends(status int) outcome {
	o.t.Helper()
	if o.status != status {
		o.t.Fatalf("ended with status %d, want %d\n%s%s", o.status, status, o.stdout, o.stderr)
	}
	return o
}

// ok checks that a program has run to its last line, which prints "ok".
func (o outcome) ok() outcome {
	o.t.Helper()
	return o.ends(0).prints("ok\n")
}

func (o outcome) prints(phrases ...string) outcome {
	o.t.Helper()
	return o.find(o.stdout, phrases)
}

func (o outcome) says(phrases ...string) outcome {
	o.t.Helper()
	return o.find(o.stderr, phrases)
}

func (o outcome) find(text string, phrases []string) outcome {
	o.t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			o.t.Errorf("%q is missing from\n%s%s", phrase, o.stdout, o.stderr)
		}
	}
	return o
}

// abi is a way to build a program.
type abi struct {
	name    string // as MPI_Get_library_version has it
	compile func(t *testing.T, source string, flags ...string) string
}

var abis = map[string]abi{
	"standard": {"the standard ABI", func(t *testing.T, source string, flags ...string) string {
		return ctest.Compile(t, source, append(flags, "-Wall", "-Werror")...)
	}},
	"openmpi4": {"Open MPI's ABI", func(t *testing.T, source string, flags ...string) string {
		return ctest.CompileWith(t, "mpicc.openmpi", source, flags...)
	}},
	"openmpi5": {"Open MPI's ABI", withConda("openmpi")},
	"mpich":    {"MPICH's ABI", withConda("mpich")},
}

// withConda links as conda's packages do, with an RPATH, which LD_LIBRARY_PATH cannot override.
func withConda(mpi string) func(t *testing.T, source string, flags ...string) string {
	return func(t *testing.T, source string, flags ...string) string {
		lib := ctest.Conda(t, mpi, "lib")
		return ctest.CompileWith(t, "cc", source, append(flags,
			"-I"+ctest.Conda(t, mpi, "include"), "-L"+lib, "-lmpi", "-Wl,--disable-new-dtags,-rpath,"+lib)...)
	}
}

// forEach runs a subtest for each entry, side by side.
func forEach[T any](t *testing.T, cases map[string]T, f func(t *testing.T, c T)) {
	t.Parallel()
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f(t, c)
		})
	}
}
