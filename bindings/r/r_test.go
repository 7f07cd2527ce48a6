package r_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/gorun-mpi/gorun/bindings/c/ctest"
	"github.com/gorun-mpi/gorun/bindings/langtest"
	"github.com/gorun-mpi/gorun/internal/testenv"
)

func TestSourcePackage(t *testing.T) {
	tarball, gorun := langtest.RTarball(t), ctest.Command(t, "gorun")

	// The check installs the package, and runs its examples and tests/. It would ask CRAN about dependencies.
	checker := langtest.Shell{Dir: t.TempDir(), Env: []string{
		"GORUN_PREFIX=" + ctest.Prefix(t), "R_PROFILE_USER=" + offlineProfile(t), "OPENBLAS_NUM_THREADS=1",
	}}
	if report := checker.Run(t, "R", "CMD", "check", "--no-manual", tarball); !strings.Contains(report, "Status: OK") {
		t.Fatal(report)
	}
	shell := langtest.Shell{Env: []string{"R_LIBS=" + filepath.Join(checker.Dir, "gorun.Rcheck"), "OPENBLAS_NUM_THREADS=1"}}

	t.Run("eight ranks", func(t *testing.T) {
		const program = `library(gorun); ranks <- mpi_gather(mpi_rank(), as = "integer"); cat(ranks, fill = !is.null(ranks))`
		shell.Expect(t, []string{gorun, "-np", "8", "Rscript", "-e", program}, 0, "0 1 2 3 4 5 6 7\n")
	})

	t.Run("loading joins no job", func(t *testing.T) {
		const program = `library(gorun); print(any(grepl("libgorun", readLines("/proc/self/maps"))))`
		shell.Expect(t, []string{gorun, "-np", "1", "Rscript", "-e", program}, 0, "FALSE")
	})

	t.Run("calls", func(t *testing.T) {
		shell.Expect(t, []string{gorun, "-np", "3", "Rscript", "testdata/calls.R"}, 0, "ok\n")
	})

	t.Run("cluster", func(t *testing.T) {
		if _, status := shell.Try(t, "Rscript", "-e", `find.package("doParallel")`); status != 0 {
			testenv.Missing(t, "R lacks doParallel")
		}
		want := shell.Run(t, "Rscript", "testdata/cluster.R")
		if strings.Count(want, "task 5 failed on worker 2: singular fit") != 2 || !strings.HasSuffix(want, "1 2 3 \n") {
			t.Fatalf("Rscript printed:\n%s", want)
		}
		for _, ranks := range []string{"1", "4"} {
			if got := shell.Run(t, gorun, "-np", ranks, "Rscript", "testdata/cluster.R"); got != want {
				t.Errorf("-np %s printed:\n%s\nand Rscript:\n%s", ranks, got, want)
			}
		}
	})

	t.Run("endings", func(t *testing.T) {
		job := func(ending string, flags ...string) []string {
			return append(append([]string{gorun, "-np", "2"}, flags...), "Rscript", "testdata/endings.R", ending)
		}
		shell.Expect(t, job("stop"), 1, "the lost key", "gorun: rank 1 ")
		shell.Expect(t, job("quit"), 3, "gorun: rank 1 ")
		shell.Expect(t, job("deadlock", "--on-deadlock", "abort"), 1, "(from 0, tag 7) at endings.R")
		shell.Expect(t, job("worker"), 1, "gorun: rank 1 ")
		shell.Expect(t, []string{"Rscript", "testdata/endings.R", "master"}, 1, "the lost key")
	})

	t.Run("device", func(t *testing.T) {
		langtest.NeedOpenCL(t)
		const program = `str(gorun::mpi_device()); gorun::mpi_device(99)`
		shell.Expect(t, []string{"Rscript", "-e", program}, 1, "$ platform: int", "there is no device")
	})
}

// offlineProfile returns a profile whose only repository is an empty folder.
func offlineProfile(t *testing.T) string {
	shell := langtest.Shell{Dir: t.TempDir()}
	shell.Run(t, "sh", "-c", `mkdir -p src/contrib && : >src/contrib/PACKAGES && echo "options(repos = c(CRAN = 'file://$PWD'))" >profile`)
	return filepath.Join(shell.Dir, "profile")
}
