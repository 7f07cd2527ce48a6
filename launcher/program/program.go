// Package program turns what a user names as the program into a file to run.
// It is not part of the public API.
package program

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/gorun-mpi/gorun/internal/control"
)

// The exit statuses that shells use.
const (
	StatusCannotRun = 126
	StatusNotFound  = 127
)

// Getenv returns the last setting of a variable in a list of NAME=VALUE.
func Getenv(environ []string, name string) string {
	for _, setting := range slices.Backward(environ) {
		if value, ok := strings.CutPrefix(setting, name+"="); ok {
			return value
		}
	}
	return ""
}

// In returns the path that name means in the folder dir.
func In(dir, name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(dir, name)
}

// Find looks for a command as a shell in dir would, and then, like mpirun, in dir itself.
func Find(name, dir string, environ []string) (path string, onPath bool, err error) {
	bare := !strings.Contains(name, "/")
	if bare {
		for _, folder := range filepath.SplitList(Getenv(environ, "PATH")) {
			if path := filepath.Join(In(dir, folder), name); Check(path) == nil {
				return path, true, nil
			}
		}
	}
	path = In(dir, name)
	if err = Check(path); bare && errors.Is(err, fs.ErrNotExist) {
		return "", false, &control.Refusal{Status: StatusNotFound, Text: fmt.Sprintf("%s: not found on the PATH or in %s", name, dir)}
	} else if err != nil {
		return "", false, CannotRun(path, err)
	}
	return path, false, nil
}

// Check says why a path is not a file that this user may run.
func Check(path string) error {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return syscall.EISDIR
	}
	return unix.Access(path, unix.X_OK)
}

// CannotRun gives the failure to run a file the status that a shell would.
func CannotRun(path string, err error) *control.Refusal {
	refusal := &control.Refusal{Status: StatusCannotRun, Text: fmt.Sprintf("%s: %v", path, err)}
	switch {
	case errors.Is(err, fs.ErrNotExist) && Check(path) == nil:
		refusal.Text = path + ": its interpreter is missing (see its #! line, which must not end in a carriage return)"
	case errors.Is(err, fs.ErrNotExist):
		refusal.Status = StatusNotFound
	case errors.Is(err, syscall.ENOEXEC):
		refusal.Text += " (built for another machine, or a script without a #! line)"
	}
	return refusal
}

// IsGoSource reports whether a path is a .go file or a folder that holds one.
func IsGoSource(path string) bool {
	isGo := func(name string) bool { return strings.HasSuffix(name, ".go") }
	entries, err := os.ReadDir(path)
	if errors.Is(err, syscall.ENOTDIR) {
		return isGo(path)
	}
	return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return isGo(entry.Name()) })
}

// Build compiles Go source, given by an absolute path, and returns the executable. That stays in
// the user's cache, where the go command finds it up to date the next time.
func Build(ctx context.Context, source string) (string, error) {
	cache, err := os.UserCacheDir()
	if err == nil {
		source, err = filepath.EvalSymlinks(source) // its module is found from where it really is
	}
	if err != nil {
		return "", fmt.Errorf("cannot build %s: %w", source, err)
	}
	folder := filepath.Join(cache, "gorun", "built", fmt.Sprintf("%.8x", sha256.Sum256([]byte(source))))
	lock, err := lockFolder(folder)
	if err != nil {
		return "", fmt.Errorf("cannot build %s: %w", source, err)
	}
	defer lock.Close()

	dir, target := source, "."
	if info, err := os.Stat(source); err == nil && !info.IsDir() {
		dir, target = filepath.Dir(source), source
	}
	executable := filepath.Join(folder, strings.TrimSuffix(filepath.Base(source), ".go"))
	build := exec.CommandContext(ctx, "go", "build", "-buildmode=exe", "-buildvcs=false", "-o", executable, target)
	build.Dir = dir
	if said, err := build.CombinedOutput(); len(said) > 0 && err != nil {
		return "", fmt.Errorf("cannot build %s:\n%s", source, strings.TrimSpace(string(said)))
	} else if err != nil {
		return "", fmt.Errorf("cannot build %s: %w", source, err)
	}
	return executable, nil
}

// lockFolder keeps jobs that start together from writing one file at once.
func lockFolder(folder string) (*os.File, error) {
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return nil, err
	}
	lock, err := os.Open(folder)
	if err == nil {
		_ = syscall.Flock(int(lock.Fd()), syscall.LOCK_EX) // some network file systems have no locks
	}
	return lock, err
}
