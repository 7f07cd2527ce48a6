package main

import (
	"fmt"
	"slices"
	"strings"
)

// A workload is a case at one size.
type workload struct {
	name  string
	bytes int
}

func (w workload) String() string { return fmt.Sprint(w.name, ":", w.bytes) }

func (w workload) unit() string {
	switch w.name {
	case "memory":
		return "KiB"
	case "allocations", "connections", "failures":
		return "count"
	}
	return "µs"
}

// memory is an upper bound on the buffers of a job.
func (w workload) memory(ranks int) int {
	blocks := 2
	switch w.name {
	case "stream":
		blocks = 2 * 64
	case "strided":
		blocks = 10
	case "bcast", "reduce", "gather", "gatherv", "allgather", "allgatherv", "reducescatter":
		blocks = 1 + ranks // reduce needs less, but has as much to do
	case "scatter", "scatterv", "alltoall", "alltoallv":
		blocks = 2 * ranks
	}
	return ranks * blocks * w.bytes
}

const (
	kib = 1 << 10
	mib = 1 << 20

	commonCalls = "halo bcast allreduce allgather alltoall"
	otherCalls  = "reduce iallreduce reducescatter scan exscan gather gatherv scatter scatterv allgatherv alltoallv"
)

var allSizes = []int{8, 64, 1000, 4 * kib, 24000, 64 * kib, 256 * kib, 1000000, 4 * mib, 12345672, 64 * mib}

func cross(names string, sizes ...int) (all []workload) {
	for name := range strings.FieldsSeq(names) {
		for _, bytes := range sizes {
			all = append(all, workload{name, bytes})
		}
	}
	return all
}

func fixed(name string, sizes ...int) func(*contest) []workload {
	return func(*contest) []workload { return cross(name, sizes...) }
}

// onPair is for cases in which any further ranks would only watch.
func (c *contest) onPair(cases ...[]workload) []workload {
	if c.size != 2 {
		return nil
	}
	return slices.Concat(cases...)
}

// within leaves out the cases whose buffers would take more than a usual run's budget, or that of another effort.
func (c *contest) within(budget int, cases ...[]workload) []workload {
	return slices.DeleteFunc(slices.Concat(cases...), func(w workload) bool {
		return w.memory(c.size) > pick(c.effort, 4*mib, budget, 6<<30)
	})
}

func (c *contest) sizes(usual ...int) []int { return pick(c.effort, usual[:2], usual, allSizes) }

// standardCases are those on which the main targets are set.
func standardCases(c *contest) []workload {
	return c.within(512*mib,
		c.onPair(cross("pingpong", 8, kib, 16*kib, 256*kib, 4*mib), cross("stream", 8, 4*kib, mib), cross("deepqueue", 8)),
		cross("halo", 8, 64*kib), cross("strided", 64*kib), cross("barrier", 8), cross("bcast", 8, 64*kib, 4*mib),
		cross("reduce", 4*mib), cross("allreduce", 8, 4*kib, 256*kib, 16*mib), cross("allgather alltoall", 8, 64*kib),
		cross("reducescatter", 256*kib))
}

func everyCall(c *contest) []workload {
	short := c.within(64*mib,
		c.onPair(cross("pingpong stream", c.sizes(8, 200, 3000, 100000, 1000000)...)), cross("barrier", 8),
		cross(commonCalls+" "+otherCalls, c.sizes(8, 3000, 100000, 1000000)...))
	long := c.within(512*mib, c.onPair(cross("pingpong bcast", 64*mib)), cross("allreduce", 12345672, 64*mib))
	return append(short, pick(c.effort, nil, long, nil)...) // a full run has these among its sizes
}

func commonCases(c *contest) []workload {
	return c.within(256*mib,
		c.onPair(cross("pingpong", c.sizes(8, 3000, 256*kib, 4*mib)...)), cross(commonCalls, c.sizes(8, 3000, 256*kib)...))
}

func hostCases(c *contest) []workload { return append(commonCases(c), workload{"launch", 0}) }

func linkCases(c *contest) []workload {
	return cross("allreduce", pick(c.effort, mib, 16*mib, 16*mib))
}

func copiedCases(c *contest) []workload {
	return c.within(256*mib, cross("pingpong", 16*kib, 256*kib, 4*mib), cross("halo", 64*kib, mib))
}

func longMessages(c *contest) []workload {
	return c.within(256*mib, cross("pingpong", mib, 4*mib, 12345672, 64*mib))
}

func features(c *contest) []workload {
	return c.within(256*mib,
		c.onPair(cross("overlap", 64*kib, 4*mib)), cross("strided", c.sizes(8, 3000, 256*kib)...), cross("split", 8))
}

func valueCases(c *contest) []workload {
	return slices.DeleteFunc(commonCases(c), func(w workload) bool { return w.name == "halo" })
}

func clusterCases(c *contest) []workload {
	return []workload{{"tasks", 8}, {"export", pick(c.effort, 8000, 200_000_000, 200_000_000)}}
}

func programs(c *contest) []workload {
	return slices.Concat(cross("heat", pick(c.effort, []int{512}, []int{512, 2 * kib}, []int{512, 2 * kib, 8 * kib})...),
		c.within(64*mib, cross("samplesort", 16*kib, 256*kib, 64*mib)))
}
