package main

import (
	"fmt"
	"slices"
	"strings"
)

// A target is what the project aims for in one entrant's figures.
type target struct {
	work    string
	where   selection
	measure statistic
	goals   []float64 // in the order of ambition
}

// A selection picks entries out of a report. A field that is zero picks all.
type selection struct {
	part    string
	ranks   int
	entrant string
	label   string
}

func (s selection) covers(r result) bool {
	return r.Part == s.part && (s.ranks == 0 || r.Ranks == s.ranks) && (s.label == "" || r.label() == s.label)
}

// A statistic reads a figure from each selected entry, and reduces them to one.
type statistic struct {
	name        string
	read        func(result, entry) (figure float64, known bool)
	reduce      func([]float64) float64
	lowerIsGood bool
}

var (
	meanRatio  = statistic{name: "ratio, geometric mean", read: ratioOf, reduce: geometricMean}
	worstRatio = statistic{name: "ratio, worst", read: ratioOf, reduce: slices.Min[[]float64]}
	ratio      = statistic{name: "ratio", read: ratioOf, reduce: slices.Min[[]float64]}
)

func ratioOf(_ result, e entry) (float64, bool) { return e.Ratio, e.Ratio > 0 }

func largest(unit string, scale float64) statistic {
	read := func(_ result, e entry) (float64, bool) { return e.Median / scale, true }
	return statistic{unit, read, slices.Max[[]float64], true}
}

func times(floor string) statistic {
	read := func(r result, e entry) (float64, bool) {
		least := r.entryOf(floor).Median
		return e.Median / least, least > 0
	}
	return statistic{"times " + floor, read, slices.Max[[]float64], true}
}

func goals(g ...float64) []float64 { return g }

var targets = []target{
	{"Go, 2 ranks", selection{"shm", 2, goSlices, ""}, meanRatio, goals(1.4, 2)},
	{"Go, 2 ranks", selection{"shm", 2, goSlices, ""}, worstRatio, goals(1)},
	{"Go, 8 ranks", selection{"shm", 8, goSlices, ""}, meanRatio, goals(2, 2.5)},
	{"Go, 8 ranks", selection{"shm", 8, goSlices, ""}, worstRatio, goals(1.1)},
	{"C, 2 ranks", selection{"shm", 2, gorunC, ""}, meanRatio, goals(1.3, 1.8)},
	{"C, 2 ranks", selection{"shm", 2, gorunC, ""}, worstRatio, goals(0.95)},
	{"C, 8 ranks", selection{"shm", 8, gorunC, ""}, meanRatio, goals(1.8, 2.3)},
	{"C, 8 ranks", selection{"shm", 8, gorunC, ""}, worstRatio, goals(1)},
	{"Go, all sizes, 2 ranks", selection{"sizes", 2, goSlices, ""}, meanRatio, goals(2)},
	{"Go, all sizes, 8 ranks", selection{"sizes", 8, goSlices, ""}, meanRatio, goals(2.5)},
	{"Go, all sizes, 2 to 32 ranks", selection{"sizes", 0, goSlices, ""}, meanRatio, goals(2)},
	{"Go, all sizes, 2 to 32 ranks", selection{"sizes", 0, goSlices, ""}, worstRatio, goals(1)},
	{"C, all sizes, 2 ranks", selection{"sizes", 2, gorunC, ""}, meanRatio, goals(1.8)},
	{"C, all sizes, 8 ranks", selection{"sizes", 8, gorunC, ""}, meanRatio, goals(2.3)},
	{"C, all sizes, 2 to 32 ranks", selection{"sizes", 0, gorunC, ""}, meanRatio, goals(1.8)},
	{"C, all sizes, 2 to 32 ranks", selection{"sizes", 0, gorunC, ""}, worstRatio, goals(0.95)},
	{"Go, 8 B one way", selection{"shm", 2, goSlices, "pingpong:8"}, ratio, goals(1.3)},
	{"C, 8 B one way", selection{"shm", 2, gorunC, "pingpong:8"}, ratio, goals(1.05)},
	{"Go, 4 MiB one way", selection{"shm", 2, goSlices, "pingpong:4194304"}, ratio, goals(1.5)},
	{"Go, 8 B one way", selection{"line", 2, goSlices, ""}, times(twoLines), goals(1.25)},
	{"Go, 4 MiB one way", selection{"copy", 2, goSlices, "pingpong:4194304"}, times(kernelCopy), goals(1.15)},
	{"Alloc, 4 MiB one way", selection{"copy", 2, goAlloc, "pingpong:4194304"}, times(bareCopy), goals(1.15)},
	{"Alloc, 1 MiB and up, peers on huge pages", selection{"alloc", 2, goAlloc, ""}, meanRatio, goals(2.5)},
	{"Alloc, 1 MiB and up, peers on huge pages", selection{"alloc", 2, goAlloc, ""}, worstRatio, goals(2)},

	{"Go over TCP, 2 ranks", selection{"tcp", 2, goSlices, ""}, meanRatio, goals(1.3, 1.5)},
	{"Go over TCP, 2 ranks", selection{"tcp", 2, goSlices, ""}, worstRatio, goals(0.95)},
	{"Go over TCP, 4 ranks", selection{"tcp", 4, goSlices, ""}, meanRatio, goals(1.3, 1.5)},
	{"Go over TCP, 4 ranks", selection{"tcp", 4, goSlices, ""}, worstRatio, goals(0.95)},
	{"Go over TCP, a stream of 8 B", selection{"tcp", 2, goSlices, "stream:8"}, ratio, goals(4)},
	{"Go over TCP, 8 B one way", selection{"tcp", 2, goSlices, "pingpong:8"}, ratio, goals(1)},
	{"Allreduce of 16 MiB on limited links", selection{"links", 3, goSlices, ""}, times(linkRate), goals(1.15)},
	{"One Allreduce on 64 hosts, against 2 log₂ p", selection{"connections", 64, goSlices, ""}, largest("connections a rank", 1), goals(12)},
	{"Stated rounds and bytes, 4,096 ranks", selection{"costs", 4096, goSlices, ""}, largest("test failures", 1), goals(0)},

	{"Start and end, 8 ranks, Go", selection{"launch", 8, goSlices, ""}, ratio, goals(8, 10)},
	{"Start and end, 8 ranks, C", selection{"launch", 8, gorunC, ""}, ratio, goals(8, 10)},
	{"Start and end, 6 ranks on three ssh hosts", selection{"hosts", 6, goSlices, "launch"}, ratio, goals(2)},
	{"Small Send, Recv and Allreduce", selection{"allocations", 0, goSlices, ""}, largest("allocations", 1), goals(0)},
	{"7 ranks wait 10 s for an eighth", selection{"idle", 8, goSlices, ""}, largest("seconds of CPU", 1e6), goals(0.2)},
	{"256 ranks after an Alltoall", selection{"memory", 256, goSlices, ""}, largest("MiB a rank", 1024), goals(16)},

	{"The same mpi4py program", selection{"python", 0, mpi4pyOnGorun, ""}, worstRatio, goals(1)},
	{"R cluster, 100 empty tasks", selection{"r", 4, gorunR, "tasks:8"}, ratio, goals(50)},
	{"R cluster, 200 MB to 3 workers", selection{"r", 4, gorunR, "export:200000000"}, ratio, goals(3)},
	{"hpcc, the same binary", selection{"hpcc", 0, "gorun", ""}, worstRatio, goals(1)},
	{"LAMMPS, the same binary", selection{"lammps", 0, "gorun", ""}, worstRatio, goals(1)},
}

// targets sets each target beside what was measured, and leaves out those of parts that have not run.
func (r *report) targets() table {
	t := table{{"Work", "Figure", "Goal", "Measured", "Verdict"}}
	for _, target := range targets {
		begun := slices.ContainsFunc(r.Results, func(r result) bool { return r.Part == target.where.part })
		if begun || slices.ContainsFunc(r.Notes, func(n note) bool { return n.Part == target.where.part }) {
			measured, verdict := target.judge(r.Results)
			t = append(t, []string{target.work, target.measure.name, target.describeGoals(), measured, verdict})
		}
	}
	return t
}

func (t target) describeGoals() string {
	var figures []string
	for _, goal := range t.goals {
		figures = append(figures, fmt.Sprint(goal))
	}
	if t.measure.lowerIsGood {
		return "≤ " + strings.Join(figures, ", then ")
	}
	return "≥ " + strings.Join(figures, ", then ")
}

func (t target) judge(results []result) (measured, verdict string) {
	var figures []float64
	for _, r := range results {
		e := r.entryOf(t.where.entrant)
		if e.Name == "" || !t.where.covers(r) {
			continue
		}
		if e.failed() {
			return "", "**failed**"
		}
		if figure, known := t.measure.read(r, e); known {
			figures = append(figures, figure)
		}
	}
	if figures == nil {
		return "", "not measured"
	}
	reached := t.measure.reduce(figures)
	missed := slices.IndexFunc(t.goals, func(goal float64) bool { return reached != goal && reached > goal == t.measure.lowerIsGood })
	switch missed {
	case -1:
		return figure(reached), "met"
	case 0:
		return figure(reached), "**missed**"
	}
	return figure(reached), "first met, **second missed**"
}
