package placement

import (
	"fmt"
	"io/fs"
	"math"
	"os"
	"path"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// UsableCPUs is the number of CPUs that this process's affinity and cgroup quota let it keep busy.
// GOMAXPROCS would not do: it is never below 2, and ignores the quotas of enclosing cgroups.
func UsableCPUs() int {
	return min(runtime.NumCPU(), quota(os.DirFS("/")))
}

// quota is the tightest CPU quota, rounded up, on this process's cgroups and their ancestors.
func quota(root fs.FS) int {
	read := func(elements ...string) string {
		text, _ := fs.ReadFile(root, path.Join(elements...)) // no file, no limit
		return string(text)
	}
	tightest := math.MaxInt
	for line := range strings.Lines(read("proc/self/cgroup")) {
		_, rest, _ := strings.Cut(strings.TrimSpace(line), ":")
		controllers, group, _ := strings.Cut(rest, ":")
		version1 := slices.Contains(strings.Split(controllers, ","), "cpu")
		if controllers != "" && !version1 {
			continue
		}
		for group = path.Clean("/" + group); ; group = path.Dir(group) {
			limit := read("sys/fs/cgroup", group, "cpu.max")
			if version1 {
				folder := path.Join("sys/fs/cgroup/cpu", group)
				limit = read(folder, "cpu.cfs_quota_us") + read(folder, "cpu.cfs_period_us")
			}
			var allowed, period int
			if _, err := fmt.Sscan(limit, &allowed, &period); err == nil && allowed > 0 && period > 0 {
				tightest = min(tightest, (allowed+period-1)/period)
			}
			if group == "/" {
				break
			}
		}
	}
	return tightest
}

// Cores returns, for each of this host's ranks, the CPUs of one core that this process may use.
// When the ranks outnumber the cores, they share them in turn.
func Cores(ranks int) ([][]int, error) {
	var allowed unix.CPUSet
	if err := unix.SchedGetaffinity(0, &allowed); err != nil {
		return nil, fmt.Errorf("cannot list the allowed CPUs: %w", err)
	}
	var cpus []int
	for cpu := 0; len(cpus) < allowed.Count(); cpu++ {
		if allowed.IsSet(cpu) {
			cpus = append(cpus, cpu)
		}
	}
	return dealCores(os.DirFS("/sys/devices/system/cpu"), cpus, ranks), nil
}

func dealCores(topology fs.FS, cpus []int, ranks int) [][]int {
	var cores [][]int
	bySiblings := map[string]int{}
	for _, cpu := range cpus {
		siblings, err := fs.ReadFile(topology, fmt.Sprintf("cpu%d/topology/thread_siblings_list", cpu))
		core, known := bySiblings[string(siblings)]
		if err != nil || !known {
			core, bySiblings[string(siblings)] = len(cores), len(cores)
			cores = append(cores, nil)
		}
		cores[core] = append(cores[core], cpu)
	}
	dealt := make([][]int, ranks)
	for rank := range dealt {
		dealt[rank] = cores[rank%len(cores)]
	}
	return dealt
}
