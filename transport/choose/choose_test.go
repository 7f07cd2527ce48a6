package choose

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/gorun-mpi/gorun/transport"
)

func TestOneHostProbesNoNetwork(t *testing.T) {
	for _, wanted := range []string{"", "shm tcp"} {
		// Without a memory file there is no shared memory, and TCP is the last resort.
		set, err := Open(transport.Config{}, strings.Fields(wanted), false, nil)
		if err != nil {
			t.Fatal(err)
		}
		var networks []string
		for _, v := range set.verdicts {
			if v.Network {
				networks = append(networks, v.Name)
			}
		}
		if detail := find(set.verdicts, tcp).Detail; !slices.Equal(networks, []string{tcp}) || detail != "loopback" {
			t.Errorf("--transport %q tried %v, with TCP over %s", wanted, networks, detail)
		}
		if err := set.Close(); err != nil {
			t.Error(err)
		}
	}
}

func cardWith(rdma error) []byte {
	verdicts := []Verdict{
		{Name: "shm", Preference: 90},
		{Name: "fabric", Preference: 50, Network: true, Detail: "mlx5_0"},
		{Name: tcp, Preference: 10, Network: true, Detail: "eth0"},
	}
	if rdma != nil {
		verdicts[1].Reason = rdma.Error()
	}
	return encodeCard(verdicts)
}

func TestAThousandHostsAreExplainedInFewLines(t *testing.T) {
	hosts := []Host{{"fast", cardWith(nil)}, {"unplugged", cardWith(errors.New("100%s down"))}}
	for i := range 1000 {
		hosts = append(hosts, Host{fmt.Sprint("n", i), cardWith(errors.New("no device"))})
	}
	notices := new(Set).Explain(hosts, true)
	const want = "warning: no RDMA on unplugged (100%s down); no RDMA on n0, n1, n2, n3, n4, n5, n6, n7 and 992 more (no device); using TCP over eth0"
	if len(notices) != 2 || !strings.HasPrefix(notices[0], want) || strings.Count(notices[1], "\n") != 7 {
		t.Errorf("got %q", notices)
	}
	if notices := new(Set).Explain([]Host{hosts[0], {"faster", hosts[0].Card}}, false); len(notices) > 0 {
		t.Errorf("hosts that all have RDMA got %q", notices)
	}
}

func FuzzCard(f *testing.F) {
	f.Add(cardWith(nil))
	f.Add([]byte{0xdd, 0xff, 0xff, 0xff, 0xff}) // an array of four billion
	f.Fuzz(func(t *testing.T, card []byte) {
		set := new(Set)
		if _, _, err := set.Connect(1, 1, "b", card); err == nil {
			t.Error("a set without transports made a link")
		}
		set.Explain([]Host{{"a", cardWith(nil)}, {"b", card}}, true)
	})
}
