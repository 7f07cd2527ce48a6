package placement

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/gorun-mpi/gorun/internal/hosts"
)

func pool(t *testing.T, names string, policy Policy) *Pool {
	t.Helper()
	list, err := hosts.ParseNames(names)
	if err != nil {
		t.Fatal(err)
	}
	return NewPool(list, policy)
}

// place returns each rank's host and devices, or the error.
func place(p *Pool, programs ...Program) string {
	ranks, err := p.Place(programs)
	if err != nil {
		return err.Error()
	}
	var words []string
	for _, rank := range ranks {
		words = append(words, p.hosts[rank.Host].Name+strings.TrimSuffix(fmt.Sprint(rank.Devices), "[]"))
	}
	return strings.Join(words, " ")
}

func expect(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestPolicies(t *testing.T) {
	for _, c := range []struct {
		hosts, mapBy string
		perHost      int
		programs     []Program
		want         string
	}{
		{"a:2,b:2", "", 0, []Program{{}}, "a a b b"},
		{"a:2,b:2", "slot", 0, []Program{{Ranks: 3}}, "a a b"},
		{"a:3,b", "node", 0, []Program{{}}, "a b a a"},
		{"a,b", "", 0, []Program{{Ranks: 5}}, "a a a b b"},
		{"a,b", "node:OVERSUBSCRIBE", 0, []Program{{Ranks: 5}}, "a b a b a"},
		{"a:3,b", "", 0, []Program{{Ranks: 8}}, "a a a a a a b b"},
		{"a:8,b:8", "", 2, []Program{{}}, "a a b b"},
		{"a,b", "", 2, []Program{{Ranks: 6}}, "a a b b a a"},
		{"a,b", "node", 2, []Program{{}}, "a b a b"},
		{"a:8,b:8", "ppr:1:node", 0, []Program{{}}, "a b"},
		{"a:2,b:2", "", 0, []Program{{Ranks: 1}, {Ranks: 3}}, "a a b b"},
		{"a:2,b:2", "node", 0, []Program{{Ranks: 1}, {Ranks: 3}}, "a b a b"},
		{"a:2,b:2", "", 0, []Program{{}, {Ranks: 1}}, "a b b a"},
		{"a,b", "", 0, []Program{{Ranks: 1}, {Ranks: 1, Host: "A.example"}}, "b a"},
		{"a,b", "", 0, []Program{{Host: "z"}}, "z is not among the job's hosts, which are a, b"},
		{"a", "", 0, []Program{{Ranks: MaxRanks + 1}}, "a job has from 1 to 4194304 ranks"},
	} {
		policy, err := ParsePolicy(c.mapBy, c.perHost)
		if err != nil {
			t.Fatal(err)
		}
		expect(t, place(pool(t, c.hosts, policy), c.programs...), c.want)
	}
}

func TestBadPolicies(t *testing.T) {
	for _, mapBy := range []string{"board", "ppr:0:node", "ppr:2:socket", "ppr:3:node", "slot:PE=2"} {
		if _, err := ParsePolicy(mapBy, 2); err == nil || !strings.Contains(err.Error(), mapBy) {
			t.Errorf("--map-by %s: %v", mapBy, err)
		}
	}
}

func TestSpawnsTakeTheFreeSlots(t *testing.T) {
	p := pool(t, "a:2,b:2,c", Policy{})
	expect(t, place(p, Program{Ranks: 1}), "a")
	expect(t, place(p, Program{Ranks: 4}), "a b b c")
	p.Release(Rank{Host: 1})
	expect(t, place(p, Program{Ranks: 1}), "b")
}

func TestMaxSlots(t *testing.T) {
	p := NewPool([]hosts.Host{{Name: "a", Slots: 1, MaxSlots: 1}, {Name: "b", Slots: 1, MaxSlots: 3}}, Policy{})
	expect(t, place(p, Program{Ranks: 5}), "no room for 5 more ranks: a has max_slots=1, b has max_slots=3")
	expect(t, place(p, Program{Ranks: 4}), "a b b b")
}

func TestDevices(t *testing.T) {
	p := pool(t, "a:2,b:2,c:2", Policy{})
	p.SetDevices(0, 3)
	p.SetDevices(2, 1)
	expect(t, place(p, Program{Ranks: 1, Devices: 2}, Program{Ranks: 3, Devices: 1}),
		"too few devices for 3 ranks with 1 each: a has 1 free, b has 0 free, c has 1 free")
	expect(t, place(p, Program{Ranks: 2}, Program{Devices: 1}, Program{Ranks: 1, Devices: 2}), "b b a[2] c[0] a[0 1]")
}

func TestNoHostIsOversubscribedWhileAnotherHasRoom(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var list []hosts.Host
		for i, slots := range rapid.SliceOfN(rapid.IntRange(1, 5), 1, 6).Draw(t, "slots") {
			list = append(list, hosts.Host{Name: fmt.Sprint("h", i), Slots: slots})
		}
		p := NewPool(list, Policy{rapid.Bool().Draw(t, "by node"), rapid.IntRange(0, 3).Draw(t, "per host")})
		counts := make([]int, len(list))
		for _, size := range rapid.SliceOfN(rapid.IntRange(1, 12), 1, 4).Draw(t, "worlds") {
			ranks, err := p.Place([]Program{{Ranks: size}})
			if err != nil || len(ranks) != size {
				t.Fatalf("%d ranks of %d: %v", len(ranks), size, err)
			}
			for _, rank := range ranks {
				counts[rank.Host]++
			}
			var spare []int
			for i, host := range p.hosts {
				spare = append(spare, host.Slots-counts[i])
			}
			if slices.Min(spare) < 0 && slices.Max(spare) > 0 {
				t.Fatalf("spare slots: %v", spare)
			}
		}
	})
}
