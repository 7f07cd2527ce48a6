package clustertest

import (
	"regexp"
	"strings"
	"testing"

	"github.com/gorun-mpi/gorun/internal/testbed"
)

func TestDoctorExaminesEachHostAndGoesOnPastALostOne(t *testing.T) {
	t.Parallel()
	_, a, b, c := newBed(t, testbed.Options{Hosts: 4})
	b.Sh(`echo 'ulimit -l 64; PATH=/tmp/mpi:$PATH' >/home/user/.bashrc
		mkdir /tmp/mpi; touch /tmp/orterun; ln -s /tmp/orterun /tmp/mpi/mpirun`)
	c.Sh("rm /home/user/.ssh/authorized_keys")
	output := start(t, a.UserCommand("gorun", "doctor", "-H", "a,b,c,d")).ends(1).stdout.String()
	parts := strings.Split(output, "\n\n")
	if len(parts) != 5 {
		t.Fatalf("want four hosts and the measurements, got\n%s", output)
	}
	mentions(t, parts[0], "usable", "eth0 10.88.0.1/16", "shm          works", "tcp          works", "OpenCL")
	mentions(t, parts[1], "as user 4242", "locked memory 64 KiB", "/tmp/mpi/mpirun (Open MPI)")
	mentions(t, parts[2], "unreachable", "Permission denied")
	var links []string
	for _, row := range regexp.MustCompile(`(?m)^  (.*?) +[\d.]+ us +\d+ MB/s$`).FindAllStringSubmatch(parts[4], -1) {
		links = append(links, row[1])
	}
	if got := strings.Join(links, ", "); got != "within a, a to b, within b, b to d, within d, d to a" {
		t.Errorf("measured %s:\n%s", got, parts[4])
	}
	t.Log("\n" + output)

	start(t, a.Command("gorun", "doctor", "probe")).ends(2).says("runs no program").inOneLine()
}
