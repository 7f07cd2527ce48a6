package clustertest

import (
	"math/bits"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/gorun-mpi/gorun/internal/testbed"
)

func TestMisleadingAddresses(t *testing.T) {
	t.Parallel()
	bed, a, _, _ := newBed(t, testbed.Options{})
	for _, host := range bed.Hosts {
		host.AddBridge("docker0", "172.17.0.1/16")
		host.Replace("/etc/hosts", strings.Replace(host.Sh("cat /etc/hosts"), host.Address, "127.0.1.1", 1)+"\n")
	}
	start(t, a.Command("gorun", "-H", bed.Names(":2"), "probe")).ends(0).prints(sixRanks)
	start(t, a.Command("gorun", "-H", "b,localhost", "probe")).ends(0).prints("0 b\n1 a\n")
}

func TestIPv6AndPortsBehindAFirewall(t *testing.T) {
	t.Parallel()
	bed, a, b, c := newBed(t, testbed.Options{IPv6: true})
	for _, host := range bed.Hosts {
		host.Drop("iif eth0 meta nfproto ipv4")
		host.Drop("iif eth0 tcp sport != 22 tcp dport != { 22, 5000-5009 }")
	}
	start(t, a.Command("gorun", "-H", "a:2,["+b.Address6+"]:2,["+c.Address6+"]:2",
		"--ports", "5000-5009", "--iface", "fd88::/64", "--encrypt", "always", "probe")).ends(0).prints(sixRanks)
}

func TestDroppedPortsAreNamed(t *testing.T) {
	t.Parallel()
	_, a, b, _ := newBed(t, testbed.Options{})
	b.Drop("tcp dport 5000")
	start(t, a.Command("gorun", "-H", "a,b", "--ports", "5000", "probe")).ends(anyFailure).says("rank 0", "rank 1", "10.88.0.", ":5000")
}

func TestSixtyFourHostsMakeFewConnections(t *testing.T) {
	const hosts = 64
	bed, first, _, _ := newBed(t, testbed.Options{Hosts: hosts, NoSSH: true})
	job := start(t, first.Command("gorun", "-H", bed.Names(""), "--ssh", testbed.Rsh, "probe", "connections")).ends(0)
	var counts []int
	for word := range strings.FieldsSeq(job.stdout.String()) {
		count, _ := strconv.Atoi(word) // anything else counts as none, which fails below
		counts = append(counts, count)
	}
	// Each round has a peer ahead and one behind, and two peers that dial at once make two connections.
	if limit := 4 * bits.Len(hosts-1); len(counts) != hosts || slices.Min(counts) == 0 || slices.Max(counts) > limit {
		t.Errorf("want 1 to %d connections on each host, got %v", limit, counts)
	}
	t.Log("connections:", counts)
}
