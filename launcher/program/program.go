// Package program turns what a user names as the program into a file to run.
// It is not part of the public API.
package program

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/gorun-mpi/gorun/internal/control"
	"github.com/gorun-mpi/gorun/internal/environ"
)

// The exit statuses that shells use.
const (
	StatusCannotRun = 126
	StatusNotFound  = 127
)

// In returns the path that name means in the folder dir.
func In(dir, name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(dir, name)
}

// Find looks for a command as a shell in dir would, and then, like mpirun, in dir itself.
func Find(name, dir string, env []string) (path string, onPath bool, err error) {
	bare := !strings.Contains(name, "/")
	if bare {
		for _, folder := range filepath.SplitList(environ.Get(env, "PATH")) {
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
	case errors.Is(err, fs.ErrPermission) && lacksExecuteBit(path):
		refusal.Text += " (`chmod +x` it, or put its interpreter in front, as in `gorun python3 prog.py`)"
	case errors.Is(err, syscall.ENOEXEC):
		refusal.Text += " (built for another machine, or a script without a #! line)"
	}
	return refusal
}

func lacksExecuteBit(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode()&0o111 == 0
}
