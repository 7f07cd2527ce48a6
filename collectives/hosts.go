package collectives

import (
	"slices"

	"github.com/gorun-mpi/gorun/collectives/reduce"
)

// hosts splits a team that spans hosts into a local team on each and a team of their leaders, the
// lowest rank of each. The algorithms here compose the two, so that data cross the network once
// for each host and not once for each rank. Each half chooses its own algorithm.
type hosts struct {
	local   *Team
	leaders *Team   // nil on ranks that do not lead
	ranks   [][]int // of each host, in the order of the leaders
	hostOf  []int   // for each rank, an index into ranks

	blocks []Buffer // one for each host, kept between calls to save allocating
}

// settle works out what a team's place allows.
func (t *Team) settle(place Place) {
	if !slices.ContainsFunc(place.Hosts, func(host int) bool { return host != place.Hosts[0] }) {
		if place.Host != nil && t.size <= maxMembers {
			t.sharing = &sharing{host: place.Host}
			t.traits |= shared
		}
		if t.size == 2 {
			t.traits |= paired
		}
		return
	}
	t.traits |= networked
	h := &hosts{hostOf: make([]int, t.size)}
	var leaders []int
	index := map[int]int{}
	for rank, host := range place.Hosts {
		if _, seen := index[host]; !seen {
			index[host] = len(leaders)
			leaders, h.ranks = append(leaders, rank), append(h.ranks, nil)
		}
		h.hostOf[rank] = index[host]
		h.ranks[index[host]] = append(h.ranks[index[host]], rank)
	}
	if len(leaders) == t.size {
		return
	}
	t.hosts = h
	t.traits |= clustered
	if slices.IsSorted(h.hostOf) {
		t.traits |= consecutive
	}

	neighbours := h.ranks[h.hostOf[t.rank]]
	h.local = newTeam(subgroup{t.group, neighbours}, h.localRank(t.rank), len(neighbours), t.table)
	localPlace := Place{Hosts: make([]int, len(neighbours))}
	if place.Host != nil {
		localPlace.Host = subhost{place.Host, neighbours}
	}
	h.local.settle(localPlace)
	if h.local.rank == 0 {
		h.leaders = newTeam(subgroup{t.group, leaders}, h.hostOf[t.rank], len(leaders), t.table)
		h.leaders.traits |= networked
	}
}

func (h *hosts) localRank(rank int) int {
	local, _ := slices.BinarySearch(h.ranks[h.hostOf[rank]], rank)
	return local
}

// subhost is a Host for some of a team's ranks, numbered from zero.
type subhost struct {
	Host
	ranks []int
}

func (s subhost) Nudge(member int) { s.Host.Nudge(s.ranks[member]) }

func hostsBarrier(t *Team) error {
	h := t.hosts
	if err := h.local.Barrier(); err != nil {
		return err
	}
	if h.leaders != nil {
		if err := h.leaders.Barrier(); err != nil {
			return err
		}
	}
	return h.local.Bcast(Buffer{}, 0)
}

// hostsBcast goes by segments, so that a host shares one while the network brings the next.
func hostsBcast(t *Team, data Buffer, root int) error {
	h, length := t.hosts, t.segmentBytes()
	source := h.hostOf[root]
	here := source == h.hostOf[t.rank]
	for at := 0; at == 0 || at < data.size; at += length {
		segment := data.Piece(at, length)
		var err error
		if here {
			err = h.local.Bcast(segment, h.localRank(root))
		}
		if err == nil && h.leaders != nil {
			err = h.leaders.Bcast(segment, source)
		}
		if err == nil && !here {
			err = h.local.Bcast(segment, 0)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// hostsAllreduce keeps rank order if each host's ranks are consecutive.
func hostsAllreduce(t *Team, dst, src []byte, op *reduce.Op, _ int) error {
	h := t.hosts
	if err := h.local.Reduce(Bytes(dst), Bytes(src), op, 0); err != nil {
		return err
	}
	if h.leaders != nil {
		if err := h.leaders.Allreduce(Bytes(dst), Bytes(dst), op); err != nil {
			return err
		}
	}
	return h.local.Bcast(Bytes(dst), 0)
}

// hostsReduce keeps rank order if each host's ranks are consecutive.
func hostsReduce(t *Team, dst, src []byte, op *reduce.Op, root int) error {
	h := t.hosts
	last := h.ranks[h.hostOf[root]][0] // the leader that ends up with the result
	partial := Bytes(dst)
	if h.leaders != nil && t.rank != root {
		loan := borrow(len(src))
		defer loan.release()
		partial = Bytes(loan.bytes)
	}
	err := h.local.Reduce(partial, Bytes(src), op, 0)
	if err == nil && h.leaders != nil {
		err = h.leaders.Reduce(partial, partial, op, h.hostOf[root])
	}
	switch {
	case err != nil || last == root:
		return err
	case t.rank == last:
		return t.send(root, partial)
	case t.rank == root:
		return t.receive(last, Bytes(dst))
	}
	return nil
}

// hostsAllgather needs even blocks, and consecutive ranks on each host.
func hostsAllgather(t *Team, dst Blocks, src Buffer, _ int) error {
	h := t.hosts
	ofHost := func(host int) Buffer {
		return dst.whole.Piece(h.ranks[host][0]*src.size, len(h.ranks[host])*src.size)
	}
	ours := ofHost(h.hostOf[t.rank])
	if err := h.local.Gather(ours, src, 0); err != nil {
		return err
	}
	if h.leaders != nil {
		if h.blocks == nil {
			h.blocks = make([]Buffer, len(h.ranks))
		}
		defer clear(h.blocks)
		for host := range h.blocks {
			h.blocks[host] = ofHost(host)
		}
		if err := h.leaders.Allgatherv(h.blocks, ours); err != nil {
			return err
		}
	}
	return h.local.Bcast(dst.whole, 0)
}
