package clustertest

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/gorun-mpi/gorun/internal/testbed"
	"github.com/gorun-mpi/gorun/internal/testenv"
)

// overSockets has libfabric stand in for an RDMA device.
const overSockets = "GORUN_FABRIC_PROVIDER=tcp;ofi_rxm"

func libfabric(t *testing.T) string {
	found, _ := filepath.Glob("/usr/lib/*/libfabric.so.1")
	if len(found) == 0 {
		testenv.Missing(t, "libfabric is not installed")
	}
	return found[0]
}

func (j *job) warns(times int) *job {
	j.t.Helper()
	if got := strings.Count(j.stderr.String(), "warning"); got != times {
		j.t.Errorf("gave %d warnings, want %d:\n%s", got, times, &j.stderr)
	}
	return j
}

func TestFallingBackToTCPIsSaidOnce(t *testing.T) {
	t.Parallel()
	bed := testbed.New(t, testbed.Options{NoSSH: true})
	bed.Build("launcher/gorun", "launcher/clustertest/testdata/probe")
	for _, host := range bed.Hosts {
		host.Sh("mount -t tmpfs none /sys/class") // this machine may have a real device
	}
	gorun := func(hosts string, flags ...string) *job {
		return start(t, bed.Hosts[0].Command("gorun", append(flags, "--ssh", testbed.Rsh, "-H", hosts, "probe")...))
	}
	gorun("a:2,b:2,c:2", "-v").ends(0).warns(1).says("no RDMA on a, b, c (no device); using TCP over eth0,",
		"within a, b, c: shm", "among a, b, c: tcp over eth0")
	gorun("b:2").ends(0).warns(0)
	gorun("a,b", "--transport", "shm,tcp").ends(0).warns(0)
	gorun("a:2,b:2", "--transport", "fabric").ends(1).says("cannot use fabric: no device").inOneLine()
	gorun("a:3", "--transport", "fabrik").ends(1).says(`no transport is called "fabrik"`).inOneLine()

	// These addresses are set aside for examples. They are not private ones.
	bed.Hosts[0].Sh("ip address add 198.51.100.1/24 dev eth0")
	bed.Hosts[1].Sh("ip address add 198.51.100.2/24 dev eth0")
	gorun("a,b", "--iface", "198.51.100.0/24").ends(0).warns(1).says("eth0 (encrypted, as its address is public)")
}

func TestEachPairTakesItsBestNetwork(t *testing.T) {
	t.Parallel()
	library := libfabric(t)
	bed := testbed.New(t, testbed.Options{NoSSH: true})
	bed.Build("launcher/gorun", "launcher/clustertest/testdata/probe")
	a, b, c := bed.Hosts[0], bed.Hosts[1], bed.Hosts[2]
	gorun := func(hosts string, flags ...string) *job {
		return start(t, a.Command("gorun", append(flags, "--ssh", testbed.Rsh, "-x", overSockets, "-H", hosts, "probe", "long")...))
	}
	c.Replace(library, "a broken library")
	gorun("a:2,b,c", "-v").ends(0).warns(1).says("no RDMA on c (cannot load libfabric:",
		"among a, b: fabric over eth0 (tcp;ofi_rxm)", "between a, b and c: tcp over eth0")

	b.Drop("tcp dport 5000") // so only libfabric can carry this job
	a.Drop("tcp dport 5000")
	gorun("a,b", "--ports", "5000").ends(0).warns(0)

	b.Drop("tcp dport != 5001") // and only TCP this one
	gorun("a,b", "--ports", "5001").ends(0).warns(1).says("RDMA does not reach every host; using TCP")
}
