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
)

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
		return "", fmt.Errorf("cannot build %s:\n%s%s", source, said, advice(string(said), target))
	} else if err != nil {
		return "", fmt.Errorf("cannot build %s: %w", source, err)
	}
	return executable, nil
}

// advice adds what the go command cannot know. Its own, to `go get` gorun, would not work.
func advice(said, target string) string {
	const module = "github.com/gorun-mpi/gorun"
	switch {
	case strings.Contains(said, "provides package "+module+"/"):
		return "gorun's module is not published. In the program's folder, run `go mod init NAME` if there is no go.mod,\n" +
			"then `go mod edit -replace " + module + "=CLONE` with your clone's path, and `go mod tidy`."
	case strings.Contains(said, ": undefined: ") && target != ".":
		if neighbours, _ := filepath.Glob(filepath.Join(filepath.Dir(target), "*.go")); len(neighbours) > 1 {
			return "gorun builds a .go file alone. For a program of several files, name their folder, as in `gorun -np 4 .`"
		}
	}
	return ""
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
