package clustertest

import (
	"strings"
	"testing"

	"github.com/gorun-mpi/gorun/internal/testbed"
)

func TestACrampedContainerNeedsNoFlag(t *testing.T) {
	t.Parallel()
	_, a, _, _ := newBed(t, testbed.Options{NoSSH: true})
	a.Sh(`mount -o remount,size=1m /dev/shm; mount -o remount,bind,ro /tmp; mount -o remount,bind,ro /home; ip link delete eth0`)
	job := start(t, a.Command("gorun", "-np", "8", "probe", "long")).ends(0)
	if said := job.stderr.String(); said != "" {
		t.Errorf("gorun said %s", said)
	}
	if left := a.Sh("ls -A /dev/shm"); left != "" {
		t.Errorf("/dev/shm holds %s", left)
	}

	// The hard limit holds too few descriptors for so many ranks.
	start(t, a.Command("prlimit", "--nofile=64", "gorun", "-np", "40", "probe")).ends(anyFailure).says("ulimit -n").inOneLine()
	start(t, a.Command("prlimit", "--nofile=64:1024", "gorun", "-np", "40", "sh", "-c", "ulimit -n")).ends(0).prints(strings.Repeat("64\n", 40))
}
