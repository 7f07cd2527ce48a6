package devices

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

// privateCache returns the setting, if one is needed, that gives this process and its probes a
// PoCL cache to themselves. Processes that share one corrupt it, both when they build and when
// they first run a kernel, and PoCL offers no device to a user who has no home to keep it in.
func privateCache(env []string) []string {
	drivers, _ := vendors(env)
	if !slices.ContainsFunc(drivers, func(v vendor) bool { return strings.Contains(v.library, "pocl") }) {
		return nil
	}
	return claimCache()
}

var claimCache = sync.OnceValue(func() []string {
	host, _ := os.Hostname() // homes are shared between hosts, and locks may not be
	var roots []string
	if chosen := os.Getenv("POCL_CACHE_DIR"); chosen != "" {
		roots = append(roots, filepath.Join(chosen, "gorun-"+host))
	}
	if home, err := os.UserCacheDir(); err == nil {
		roots = append(roots, filepath.Join(home, "gorun-pocl-"+host))
	}
	for _, root := range append(roots, filepath.Join(os.TempDir(), fmt.Sprintf("gorun-pocl-%d", os.Getuid()))) {
		if folder, err := claimFolder(root); err == nil {
			return []string{"POCL_CACHE_DIR=" + folder}
		}
	}
	return nil
})

// claimFolder locks the first free numbered folder of root for the life of this process. Later
// jobs take the same folders, and so find their kernels compiled.
func claimFolder(root string) (string, error) {
	if err := os.MkdirAll(root, 0o700); err != nil {
		return "", err
	}
	// PoCL loads code from its cache.
	info, err := os.Lstat(root)
	if err != nil || !info.IsDir() || info.Mode()&0o022 != 0 || int(info.Sys().(*syscall.Stat_t).Uid) != os.Getuid() {
		return "", fmt.Errorf("%s is not this user's own folder", root)
	}
	for number := 0; ; number++ {
		folder := filepath.Join(root, strconv.Itoa(number))
		lock, err := unix.Open(folder+".lock", unix.O_CREAT|unix.O_RDWR|unix.O_CLOEXEC, 0o600)
		if err != nil {
			return "", err
		}
		if err = unix.Flock(lock, unix.LOCK_EX|unix.LOCK_NB); err == nil {
			return folder, nil
		}
		unix.Close(lock)
		if err != unix.EWOULDBLOCK {
			return "", err
		}
	}
}
