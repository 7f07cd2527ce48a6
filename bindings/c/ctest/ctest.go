// Package ctest gives tests a built installation: the commands, the C libraries, mpi.h and mpicc.
// It is not part of the public API.
package ctest

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/gorun-mpi/gorun/internal/testenv"
)

// Root returns the repository's folder.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(file, "../../../..")
}

// Prefix returns the repository's build folder, brought up to date. Test processes that run side by
// side share it, so a test must not change it.
func Prefix(t testing.TB) string {
	t.Helper()
	if runtime.GOOS != "linux" {
		t.Skip("the C library needs Linux")
	}
	testenv.Program(t, "make")
	testenv.Program(t, "cc")
	prefix, err := Build()
	if err != nil {
		t.Fatal(err)
	}
	return prefix
}

// Build is Prefix for a TestMain.
func Build() (string, error) { return buildOnce() }

var buildOnce = sync.OnceValues(func() (string, error) {
	prefix := filepath.Join(Root(), "build")
	if err := os.MkdirAll(prefix, 0o755); err != nil {
		return "", err
	}
	// Not os.Open, which would make `go test` run again whenever the folder changes.
	lock, err := syscall.Open(prefix, syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return "", err
	}
	defer syscall.Close(lock)
	if err := syscall.Flock(lock, syscall.LOCK_EX); err != nil {
		return "", err
	}
	if output, err := exec.Command("make", "-s", "-j2", "-C", Root(), "BUILD=build", "all").CombinedOutput(); err != nil {
		return "", fmt.Errorf("make: %w\n%s", err, output)
	}
	return prefix, visitSources(prefix)
})

// visitSources opens every folder. `go test` sees that, and forgets a cached result when a file changes.
func visitSources(prefix string) error {
	return filepath.WalkDir(Root(), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && path != Root() && (path == prefix || strings.HasPrefix(entry.Name(), ".")) {
			return fs.SkipDir
		}
		return nil
	})
}

// Command returns the path of an installed command, such as gorun or mpicc.
func Command(t testing.TB, name string) string {
	t.Helper()
	return filepath.Join(Prefix(t), "bin", name)
}

// Compile builds a C program with gorun's mpicc, and returns its path.
func Compile(t testing.TB, source string, flags ...string) string {
	t.Helper()
	return CompileWith(t, Command(t, "mpicc"), source, flags...)
}

// CompileWith is Compile with another compiler, such as mpicc.openmpi.
func CompileWith(t testing.TB, compiler, source string, flags ...string) string {
	t.Helper()
	program := filepath.Join(t.TempDir(), strings.TrimSuffix(filepath.Base(source), filepath.Ext(source)))
	command := exec.Command(testenv.Program(t, compiler), append([]string{"-o", program, source}, flags...)...)
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", command, err, output)
	}
	return program
}

// Conda returns a path in the conda-forge environment that has mpi4py and "openmpi" or "mpich".
func Conda(t testing.TB, mpi, path string) string {
	t.Helper()
	path = filepath.Join(os.Getenv("HOME"), ".cache/gorun/conda", mpi, path)
	if _, err := os.Stat(path); err != nil {
		testenv.Missing(t, fmt.Sprintf("%v; .ci/install.d/clients.sh installs it", err))
	}
	return path
}
