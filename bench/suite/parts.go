package main

import "slices"

// A part is a set of cases, and the entrants that compete in them.
type part struct {
	name, about string
	ranks       []int
	moreRanks   []int // in a full run
	rounds      int   // in a usual run, where two ranks get at least five
	featured    bool  // its figures belong in the summary
	cases       func(*contest) []workload
	entrants    func(*contest) ([]entrant, error)
}

var parts = []part{
	{
		name: "line", about: "Eight bytes one way, beside a bare cache-line exchange",
		ranks: []int{2}, rounds: 9, featured: true, cases: fixed("pingpong", 8), entrants: (*contest).besideLines,
	}, {
		name: "copy", about: "Long messages, beside bare copies",
		ranks: []int{2}, rounds: 3, featured: true, cases: copiedCases, entrants: (*contest).besideCopies,
	}, {
		name: "shm", about: "The standard cases in shared memory",
		ranks: []int{2, 8}, rounds: 3, featured: true, cases: standardCases, entrants: over(sharedMemory),
	}, {
		name: "tcp", about: "The standard cases over TCP on loopback",
		ranks: []int{2, 4}, moreRanks: []int{3, 8}, rounds: 3, cases: standardCases, entrants: over(loopback),
	}, {
		name: "sizes", about: "Point to point and every collective, from 8 B to 64 MiB",
		ranks: []int{2, 3, 5, 8, 32}, rounds: 1, cases: everyCall, entrants: over(sharedMemory),
	}, {
		name: "alloc", about: "Alloc buffers, beside peers that are given huge pages",
		ranks: []int{2}, rounds: 3, featured: true, cases: longMessages, entrants: (*contest).allocated,
	}, {
		name: "threads", about: "Four goroutines or threads a rank, sending at once",
		ranks: []int{2}, rounds: 1, cases: fixed("threads", 8, 200), entrants: over(unbound),
	}, {
		name: "features", about: "Overlap with computing, strided types and Split",
		ranks: []int{2, 8}, moreRanks: []int{5}, rounds: 1, cases: features, entrants: over(sharedMemory),
	}, {
		name: "fabric", about: "libfabric's software provider on loopback",
		ranks: []int{2}, moreRanks: []int{4}, rounds: 1, cases: commonCases, entrants: over(fabric),
	}, {
		name: "hosts", about: "Shared memory and TCP mixed, on three test hosts with ssh",
		ranks: []int{6}, moreRanks: []int{3}, rounds: 1, cases: hostCases, entrants: (*contest).acrossHosts,
	}, {
		name: "links", about: "Three test hosts on links of 1 Gbit/s",
		ranks: []int{3}, rounds: 1, featured: true, cases: linkCases, entrants: (*contest).limitedLinks,
	}, {
		name: "connections", about: "TCP connections a rank after one Allreduce, a rank on each test host",
		ranks: []int{64}, rounds: 1, cases: fixed("connections", 8), entrants: (*contest).manyHosts,
	}, {
		name: "costs", about: "The test of the collectives' stated rounds and bytes, in one process",
		ranks: []int{4096}, rounds: 1, cases: fixed("failures", 0), entrants: (*contest).statedCosts,
	}, {
		name: "launch", about: "Starting and ending a job",
		ranks: []int{8}, moreRanks: []int{2, 32}, rounds: 3, featured: true, cases: fixed("launch", 0), entrants: over(sharedMemory),
	}, {
		name: "memory", about: "Memory a rank, after an Alltoall",
		ranks: []int{8, 256}, moreRanks: []int{32}, rounds: 1, featured: true, cases: fixed("memory", kib), entrants: (*contest).footprints,
	}, {
		name: "idle", about: "CPU time of all ranks, while they wait 10 s for the last",
		ranks: []int{8}, rounds: 1, featured: true, cases: fixed("idle", 8), entrants: (*contest).idlers,
	}, {
		name: "allocations", about: "Allocations in a small Send, Recv and Allreduce",
		ranks: []int{2, 8}, rounds: 1, cases: fixed("allocations", 8, kib), entrants: (*contest).goAlone,
	}, {
		name: "values", about: "Go values, beside mpi4py's pickled NumPy arrays",
		ranks: []int{2}, moreRanks: []int{8}, rounds: 1, cases: valueCases, entrants: (*contest).values,
	}, {
		name: "python", about: "One mpi4py program on each library, and the Python package",
		ranks: []int{2, 8}, rounds: 3, cases: commonCases, entrants: (*contest).python,
	}, {
		name: "r", about: "The R package's cluster, beside snow over Rmpi",
		ranks: []int{4}, rounds: 1, featured: true, cases: clusterCases, entrants: (*contest).rClusters,
	}, {
		name: "programs", about: "The heat solver and a sample sort",
		ranks: []int{2, 8}, moreRanks: []int{3, 5, 32}, rounds: 1, cases: programs, entrants: over(sharedMemory),
	}, {
		name: "hpcc", about: "Debian's HPC Challenge, the same binary on each library",
		ranks: []int{2}, moreRanks: []int{4, 8}, rounds: 1, featured: true, cases: fixed("hpcc", 0), entrants: (*contest).hpcc,
	}, {
		name: "lammps", about: "Debian's LAMMPS melting a crystal, the same binary on each library",
		ranks: []int{2, 8}, rounds: 3, featured: true, cases: fixed("lammps", 0), entrants: (*contest).lammps,
	},
}

func partIndex(name string) int {
	return slices.IndexFunc(parts, func(p part) bool { return p.name == name })
}

// plan lists the contests that the options ask for.
func (s *suite) plan() (contests []*contest) {
	const casesPerJob = 40 // so that entrants take turns often, and progress shows
	for _, p := range s.parts {
		all := slices.Concat(p.ranks, p.moreRanks)
		if s.ranks == nil {
			all = pick(s.effort, p.ranks[:1], p.ranks, all)
		}
		for _, ranks := range all {
			if s.ranks != nil && !slices.Contains(s.ranks, ranks) {
				continue
			}
			cases := slices.DeleteFunc(p.cases(&contest{suite: s, size: ranks}), func(w workload) bool {
				return s.cases != nil && !slices.Contains(s.cases, w.name) && !slices.Contains(s.cases, w.String())
			})
			for chunk := range slices.Chunk(cases, casesPerJob) {
				contests = append(contests, &contest{suite: s, part: p, size: ranks, workloads: chunk})
			}
		}
	}
	return contests
}
