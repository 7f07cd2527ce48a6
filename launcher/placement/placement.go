// Package placement decides which host runs each rank. It is not part of the public API.
package placement

import (
	"cmp"
	"container/heap"
	"fmt"
	"slices"
	"strings"

	"github.com/gorun-mpi/gorun/internal/hosts"
)

// MaxRanks is the most ranks in one world.
const MaxRanks = 1 << 22

// Policy is the order in which hosts are filled.
type Policy struct {
	ByNode  bool // deal ranks to the hosts in turn, instead of filling one host after another
	PerHost int  // -ppn: every host has this many slots, whatever its list says; 0 if not given
}

// Program is what one program of a job or of a spawn asks for.
type Program struct {
	Ranks   int    // 0 means one for each free slot, and at least one
	Host    string // empty means any
	Devices int    // for each rank, shared with no other
}

// Rank is the place of one rank.
type Rank struct {
	Host    int   // an index into the pool's hosts
	Program int   // an index into the programs
	Devices []int // indexes into its host's devices
}

// Pool knows which slots and devices of a job's hosts are taken. It is for one goroutine at a time.
type Pool struct {
	policy Policy
	hosts  []hosts.Host
	index  hosts.Index
	ranks  []int   // on each host
	free   [][]int // each host's free devices, ascending
}

// NewPool returns a pool in which nothing is taken. Every host has at least one slot.
func NewPool(list []hosts.Host, policy Policy) *Pool {
	list = slices.Clone(list)
	if policy.PerHost > 0 {
		for i := range list {
			list[i].Slots = policy.PerHost
		}
	}
	return &Pool{
		policy: policy, hosts: list, index: hosts.NewIndex(list),
		ranks: make([]int, len(list)), free: make([][]int, len(list)),
	}
}

// SetDevices says how many devices a host has, before any is taken. Until then it has none.
func (p *Pool) SetDevices(host, count int) {
	p.free[host] = make([]int, count)
	for i := range count {
		p.free[host][i] = i
	}
}

// Slots is the number of ranks that the hosts take without oversubscription.
func (p *Pool) Slots() int {
	total := 0
	for _, host := range p.hosts {
		total += host.Slots
	}
	return total
}

// Place returns the ranks of a new world, in order, and marks their slots and devices as taken.
// Ranks beyond the free slots go to the least loaded hosts. After an error nothing is taken.
func (p *Pool) Place(programs []Program) ([]Rank, error) {
	placed := make([][]Rank, len(programs))
	room := MaxRanks
	for _, i := range choosiestFirst(programs) {
		var err error
		if placed[i], err = p.placeProgram(i, programs[i], room); err != nil {
			for _, rank := range slices.Concat(placed...) {
				p.Release(rank)
			}
			return nil, err
		}
		room -= len(placed[i])
	}
	return slices.Concat(placed...), nil
}

// Release frees the slot and the devices of a rank that has ended.
func (p *Pool) Release(rank Rank) {
	p.ranks[rank.Host]--
	p.free[rank.Host] = slices.Concat(p.free[rank.Host], rank.Devices)
	slices.Sort(p.free[rank.Host])
}

// choosiestFirst orders programs so that one which can run anywhere does not take the only slots
// that suit another, and one without a count gets what the others leave.
func choosiestFirst(programs []Program) []int {
	order := make([]int, len(programs))
	for i := range order {
		order[i] = i
	}
	freedom := func(p Program) int {
		switch {
		case p.Ranks == 0:
			return 2
		case p.Host == "":
			return 1
		}
		return 0
	}
	slices.SortStableFunc(order, func(a, b int) int {
		return cmp.Or(cmp.Compare(programs[b].Devices, programs[a].Devices), freedom(programs[a])-freedom(programs[b]))
	})
	return order
}

func (p *Pool) placeProgram(number int, program Program, room int) ([]Rank, error) {
	allowed, err := p.allowed(program.Host)
	if err != nil {
		return nil, err
	}
	queue := &queue{pool: p}
	capacity, vacant := 0, 0
	for _, host := range allowed {
		if fits := p.capacity(host, program.Devices); fits > 0 {
			queue.hosts = append(queue.hosts, host)
			capacity += fits
			vacant += min(fits, max(0, p.hosts[host].Slots-p.ranks[host]))
		}
	}
	count := cmp.Or(program.Ranks, vacant, 1)
	if count < 0 || count > room {
		return nil, fmt.Errorf("a job has from 1 to %d ranks", MaxRanks)
	}
	if count > capacity {
		return nil, p.shortage(allowed, count, program.Devices)
	}

	heap.Init(queue)
	ranks := make([]Rank, count)
	for i := range ranks {
		host := queue.hosts[0]
		ranks[i] = Rank{Host: host, Program: number}
		p.ranks[host]++
		if n := program.Devices; n > 0 {
			ranks[i].Devices, p.free[host] = p.free[host][:n:n], p.free[host][n:]
		}
		if p.capacity(host, program.Devices) > 0 {
			heap.Fix(queue, 0)
		} else {
			heap.Pop(queue)
		}
	}
	if p.policy == (Policy{}) { // neighbours stay together even when hosts are oversubscribed
		slices.SortStableFunc(ranks, func(a, b Rank) int { return a.Host - b.Host })
	}
	return ranks, nil
}

func (p *Pool) allowed(name string) ([]int, error) {
	if host, ok := p.index.Find(name); ok && name != "" {
		return []int{host}, nil
	}
	var allowed []int
	for i, host := range p.hosts {
		if name == "" || hosts.IsLocal(name) && hosts.IsLocal(host.Name) {
			allowed = append(allowed, i)
		}
	}
	if len(allowed) == 0 {
		return nil, fmt.Errorf("%s is not among the job's hosts, which are %s", name, hosts.Summary(p.hosts))
	}
	return allowed, nil
}

// capacity is how many more ranks a host can take at all.
func (p *Pool) capacity(host, devices int) int {
	fits := MaxRanks
	if limit := p.hosts[host].MaxSlots; limit > 0 {
		fits = limit - p.ranks[host]
	}
	if devices > 0 {
		fits = min(fits, len(p.free[host])/devices)
	}
	return fits
}

func (p *Pool) shortage(allowed []int, count, devices int) error {
	const shown = 32
	var have []string
	for _, i := range allowed[:min(len(allowed), shown)] {
		host := p.hosts[i]
		var facts []string
		if devices > 0 {
			facts = append(facts, fmt.Sprintf("%d free", len(p.free[i])))
		}
		if host.MaxSlots > 0 {
			facts = append(facts, fmt.Sprintf("max_slots=%d", host.MaxSlots))
		}
		have = append(have, host.Name+" has "+strings.Join(facts, " and "))
	}
	if len(allowed) > shown {
		have = append(have, fmt.Sprintf("and so on for %d more", len(allowed)-shown))
	}
	if devices > 0 {
		return fmt.Errorf("too few devices for %d ranks with %d each: %s", count, devices, strings.Join(have, ", "))
	}
	return fmt.Errorf("no room for %d more ranks: %s", count, strings.Join(have, ", "))
}
