package python_test

import (
	"flag"
	"path/filepath"
	"testing"

	"github.com/gorun-mpi/gorun/bindings/langtest"
)

var huge = flag.Bool("huge", false, "also send more than 2 GiB, which needs 9 GiB of memory")

func TestWheel(t *testing.T) {
	wheel := langtest.Wheel(t)
	bin := langtest.Venv(t, wheel, "--system-site-packages")
	gorun, python := filepath.Join(bin, "gorun"), filepath.Join(bin, "python")
	shell := langtest.Shell{Env: []string{"OPENBLAS_NUM_THREADS=1"}}

	t.Run("fresh environment", func(t *testing.T) {
		bin := langtest.Venv(t, wheel)
		const program = "import gorun; c = gorun.world(); ranks = c.objects.gather(c.rank); ranks and print(ranks)"
		alone := langtest.Shell{Dir: t.TempDir(), Env: []string{"PATH=" + bin}}
		alone.Expect(t, []string{filepath.Join(bin, "gorun"), "-np", "8", "python", "-c", program}, 0, "[0, 1, 2, 3, 4, 5, 6, 7]")
	})

	t.Run("importing joins no job", func(t *testing.T) {
		const program = "import gorun; print('libgorun' in open('/proc/self/maps').read())"
		shell.Expect(t, []string{gorun, "-np", "2", python, "-c", program}, 0, "False\nFalse\n")
	})

	t.Run("calls", func(t *testing.T) {
		for _, start := range [][]string{nil, {gorun, "-np", "2", "--transport", "tcp"}, {gorun, "-np", "3"}} {
			shell.Expect(t, append(start, python, "testdata/calls.py"), 0, "ok\n")
		}
	})

	t.Run("endings", func(t *testing.T) {
		job := func(ending string, flags ...string) []string {
			return append(append([]string{gorun, "-np", "2"}, flags...), python, "testdata/endings.py", ending)
		}
		shell.Expect(t, job("raise"), 1, "KeyError: 'the lost key'", "gorun: rank 1 ")
		shell.Expect(t, job("thread"), 1, "KeyError: 'the lost key'", "gorun: rank 1 ")
		shell.Expect(t, job("exit"), 3, "gorun: rank 1 ")
		shell.Expect(t, job("abort"), 4, "gorun: rank 1 ")
		shell.Expect(t, job("return"), 1, "gorun.Error: rank 0: ", "has finished")
		shell.Expect(t, job("deadlock", "--on-deadlock", "abort"), 1, "(from 0, tag 7) at endings.py:11")
	})

	t.Run("device", func(t *testing.T) {
		langtest.NeedOpenCL(t)
		const program = "import gorun; print(gorun.device()); gorun.device(99)"
		shell.Expect(t, []string{python, "-c", program}, 1, "Device(platform=", "gorun.Error: there is no device 99")
	})

	t.Run("huge", func(t *testing.T) {
		if !*huge {
			t.Skip("needs -huge")
		}
		shell.Expect(t, []string{gorun, "-np", "2", python, "testdata/huge.py"}, 0, "ok\n")
	})
}
