// Package langtest installs the Python and R packages for tests, outside the checkout and as a user
// would. It is not part of the public API.
package langtest

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/gorun-mpi/gorun/bindings/c/ctest"
	"github.com/gorun-mpi/gorun/internal/testenv"
)

// systemPython is the one for which the distribution's packages of NumPy and the build tools install.
const systemPython = "/usr/bin/python3"

// Shell runs commands with more variables than the test has.
type Shell struct {
	Dir string
	Env []string
}

// Try returns a command's output and exit status.
func (s Shell) Try(t testing.TB, command ...string) (output string, status int) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	defer cancel()
	process := exec.CommandContext(ctx, command[0], command[1:]...)
	process.Cancel, process.WaitDelay = func() error { return process.Process.Signal(syscall.SIGTERM) }, time.Minute
	process.Dir, process.Env = s.Dir, append(os.Environ(), s.Env...)
	combined, err := process.CombinedOutput()
	if process.ProcessState == nil || ctx.Err() != nil {
		t.Fatalf("%s: %v\n%s", process, err, combined)
	}
	return string(combined), process.ProcessState.ExitCode()
}

// Run returns the output of a command that must succeed.
func (s Shell) Run(t testing.TB, command ...string) string {
	t.Helper()
	output, status := s.Try(t, command...)
	if status != 0 {
		t.Fatalf("%q exited with %d:\n%s", command, status, output)
	}
	return output
}

// Expect runs a command that must end with a status, and print each of the texts.
func (s Shell) Expect(t testing.TB, command []string, status int, texts ...string) {
	t.Helper()
	output, got := s.Try(t, command...)
	if got != status {
		t.Errorf("%q exited with %d, want %d:\n%s", command, got, status, output)
	}
	for _, text := range texts {
		if !strings.Contains(output, text) {
			t.Errorf("%q did not print %q:\n%s", command, text, output)
		}
	}
}

// builder is a shell in a copy of a package's source.
func builder(t testing.TB, name string) Shell {
	t.Helper()
	s := Shell{Dir: t.TempDir(), Env: []string{"GORUN_PREFIX=" + ctest.Prefix(t)}}
	s.Run(t, "cp", "-R", filepath.Join(ctest.Root(), "bindings", name)+"/.", ".")
	return s
}

// Wheel builds the Python package, and returns the file.
func Wheel(t testing.TB) string {
	t.Helper()
	const probe = "import importlib.util as u; assert all(map(u.find_spec, 'build pip wheel numpy msgpack'.split()))"
	if output, err := exec.Command(systemPython, "-c", probe).CombinedOutput(); err != nil {
		testenv.Missing(t, "Python lacks what .ci/install.d/languages.sh installs: "+string(output))
	}
	s := builder(t, "python")
	s.Run(t, systemPython, "-m", "build", "--wheel", "--no-isolation", "--outdir", "wheels")
	return only(t, filepath.Join(s.Dir, "wheels/*.whl"))
}

// Venv installs a wheel in a new environment, and returns the folder of its commands.
func Venv(t testing.TB, wheel string, flags ...string) (bin string) {
	t.Helper()
	s := Shell{Dir: t.TempDir()}
	s.Run(t, append([]string{systemPython, "-m", "venv", "--without-pip", "."}, flags...)...)
	s.Run(t, systemPython, "-m", "pip", "--python", "bin/python", "install", "--no-index", wheel)
	return filepath.Join(s.Dir, "bin")
}

// RTarball builds the R source package, and returns the file.
func RTarball(t testing.TB) string {
	t.Helper()
	testenv.Program(t, "R")
	s := builder(t, "r")
	s.Run(t, "R", "CMD", "build", ".")
	return only(t, filepath.Join(s.Dir, "*.tar.gz"))
}

// RLibrary installs the R package in a new library, and returns its folder.
func RLibrary(t testing.TB) string {
	t.Helper()
	tarball := RTarball(t)
	s := Shell{Dir: t.TempDir(), Env: []string{"GORUN_PREFIX=" + ctest.Prefix(t)}}
	s.Run(t, "R", "CMD", "INSTALL", "--no-docs", "--no-test-load", "--library=.", tarball)
	return s.Dir
}

func only(t testing.TB, pattern string) string {
	t.Helper()
	files, err := filepath.Glob(pattern)
	if err != nil || len(files) != 1 {
		t.Fatalf("%s matches %q: %v", pattern, files, err)
	}
	return files[0]
}

// NeedOpenCL skips a test on a host that has no OpenCL driver.
func NeedOpenCL(t testing.TB) {
	t.Helper()
	if vendors, _ := filepath.Glob("/etc/OpenCL/vendors/*.icd"); len(vendors) == 0 {
		testenv.Missing(t, "no OpenCL driver is installed")
	}
}
