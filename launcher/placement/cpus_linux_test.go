package placement

import (
	"fmt"
	"math"
	"testing"
	"testing/fstest"
)

func files(namesAndTexts ...string) fstest.MapFS {
	all := fstest.MapFS{}
	for i := 0; i < len(namesAndTexts); i += 2 {
		all[namesAndTexts[i]] = &fstest.MapFile{Data: []byte(namesAndTexts[i+1] + "\n")}
	}
	return all
}

func TestQuota(t *testing.T) {
	for want, root := range map[int]fstest.MapFS{
		math.MaxInt: files("proc/self/cgroup", "0::/", "sys/fs/cgroup/cpu.max", "max 100000"),
		1:           files("proc/self/cgroup", "0::/", "sys/fs/cgroup/cpu.max", "50000 100000"),
		3: files("proc/self/cgroup", "0::/job/step",
			"sys/fs/cgroup/job/cpu.max", "250000 100000", "sys/fs/cgroup/job/step/cpu.max", "800000 100000"),
		4: files("proc/self/cgroup", "5:memory:/x\n4:cpu,cpuacct:/docker/hidden",
			"sys/fs/cgroup/cpu/cpu.cfs_quota_us", "400000", "sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000"),
	} {
		if got := quota(root); got != want {
			t.Errorf("a quota of %d reads as %d", want, got)
		}
	}
}

func TestCoresKeepTheirThreadsTogether(t *testing.T) {
	topology := files(
		"cpu0/topology/thread_siblings_list", "0,4", "cpu4/topology/thread_siblings_list", "0,4",
		"cpu1/topology/thread_siblings_list", "1,5", "cpu5/topology/thread_siblings_list", "1,5")
	expect(t, fmt.Sprint(dealCores(topology, []int{0, 1, 4, 6, 7}, 5)), "[[0 4] [1] [6] [7] [0 4]]")
}
