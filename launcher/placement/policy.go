package placement

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
)

// ParsePolicy reads --map-by, which may be empty, together with -ppn, which may be 0.
// It knows Open MPI's "ppr:N:node" and its ":OVERSUBSCRIBE", which changes nothing here.
func ParsePolicy(mapBy string, perHost int) (Policy, error) {
	if perHost < 0 || perHost > MaxRanks {
		return Policy{}, fmt.Errorf("-ppn %d: the ranks on a host number from 1 to %d", perHost, MaxRanks)
	}
	word := strings.TrimSuffix(strings.ToLower(mapBy), ":oversubscribe")
	switch word {
	case "", "slot", "core", "hwthread", "socket", "package", "numa": // all fill one host before the next
		return Policy{PerHost: perHost}, nil
	case "node":
		return Policy{ByNode: true, PerHost: perHost}, nil
	}
	if parts := strings.Split(word, ":"); len(parts) == 3 && parts[0] == "ppr" && parts[2] == "node" {
		if count, err := strconv.Atoi(parts[1]); err == nil && count > 0 && count <= MaxRanks {
			if perHost > 0 && perHost != count {
				return Policy{}, fmt.Errorf("--map-by %s contradicts -ppn %d", mapBy, perHost)
			}
			return Policy{PerHost: count}, nil
		}
	}
	return Policy{}, fmt.Errorf("--map-by %s: use slot, node or ppr:N:node", mapBy)
}

// queue is a heap of hosts, with the one that takes the next rank on top.
type queue struct {
	pool  *Pool
	hosts []int
}

func (q *queue) Len() int           { return len(q.hosts) }
func (q *queue) Less(i, j int) bool { return q.pool.compare(q.hosts[i], q.hosts[j]) < 0 }
func (q *queue) Swap(i, j int)      { q.hosts[i], q.hosts[j] = q.hosts[j], q.hosts[i] }
func (q *queue) Push(host any)      { q.hosts = append(q.hosts, host.(int)) }

func (q *queue) Pop() any {
	last := q.hosts[len(q.hosts)-1]
	q.hosts = q.hosts[:len(q.hosts)-1]
	return last
}

// compare is the policy: it is negative if host a takes a rank before host b.
func (p *Pool) compare(a, b int) int {
	ranksA, slotsA := p.ranks[a], p.hosts[a].Slots
	ranksB, slotsB := p.ranks[b], p.hosts[b].Slots
	oversubscribed := ranksA >= slotsA || ranksB >= slotsB
	switch {
	case p.policy.PerHost > 0 && !p.policy.ByNode: // a block at a time, round and round
		return cmp.Or(ranksA/slotsA-ranksB/slotsB, a-b)
	case oversubscribed: // in proportion to the slots
		return cmp.Or(ranksA*slotsB-ranksB*slotsA, a-b)
	case p.policy.ByNode:
		return cmp.Or(ranksA-ranksB, a-b)
	}
	return a - b
}
