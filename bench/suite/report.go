package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
)

// A report is results.json, which bench/plot reads too.
type report struct {
	Runs    []invocation `json:"runs"`
	Notes   []note       `json:"notes"`
	Results []result     `json:"results"`
}

type invocation struct {
	Command  string `json:"command"`
	Hardware string `json:"hardware"`
	Software string `json:"software"`
	CPUs     int    `json:"cpus"`
}

type note struct {
	Part  string `json:"part"`
	Ranks int    `json:"ranks"`
	Text  string `json:"text"`
}

type result struct {
	Part    string  `json:"part"`
	Ranks   int     `json:"ranks"`
	Case    string  `json:"case"`
	Bytes   int     `json:"bytes"`
	Unit    string  `json:"unit"`
	Entries []entry `json:"entries"`
}

type entry struct {
	Name   string    `json:"name"`
	Role   role      `json:"role"`
	Rounds []float64 `json:"rounds"` // empty if the entrant failed
	Median float64   `json:"median"`
	Ratio  float64   `json:"ratio,omitempty"` // the best peer's median over this one, for ours
}

func (r result) label() string {
	if r.Bytes == 0 {
		return r.Case
	}
	return workload{r.Case, r.Bytes}.String()
}

func (e entry) failed() bool { return len(e.Rounds) == 0 }

// newResult gathers a workload's figures. rounds has, for each entrant, what it measured in each round.
func newResult(part string, ranks int, w workload, entrants []entrant, rounds [][]figures) result {
	r := result{Part: part, Ranks: ranks, Case: w.name, Bytes: w.bytes, Unit: w.unit()}
	best := math.Inf(1)
	for i, e := range entrants {
		added := entry{Name: e.name, Role: e.role}
		for _, round := range rounds[i] {
			figure, found := round[w]
			if !found { // one good round does not make up for a wrong result in another
				added.Rounds = nil
				break
			}
			added.Rounds = append(added.Rounds, figure)
		}
		if !added.failed() {
			if added.Median = median(added.Rounds); e.role == peer {
				best = min(best, added.Median)
			}
		}
		r.Entries = append(r.Entries, added)
	}
	for i, e := range r.Entries {
		if e.Role == ours && e.Median > 0 && !math.IsInf(best, 1) {
			r.Entries[i].Ratio = best / e.Median
		}
	}
	return r
}

// record adds a result, in the place of any earlier one of the same work.
func (r *report) record(added result) {
	i := slices.IndexFunc(r.Results, func(old result) bool {
		return old.Part == added.Part && old.Ranks == added.Ranks && old.label() == added.label()
	})
	if i >= 0 {
		r.Results[i] = added
		return
	}
	r.Results = append(r.Results, added)
	slices.SortStableFunc(r.Results, func(a, b result) int {
		return cmp.Or(partIndex(a.Part)-partIndex(b.Part), a.Ranks-b.Ranks)
	})
}

// begin adds a run, and drops the notes on what it will measure again.
func (r *report) begin(run invocation, contests []*contest) {
	r.Runs = append(r.Runs, run)
	r.Notes = slices.DeleteFunc(r.Notes, func(n note) bool {
		return slices.ContainsFunc(contests, func(c *contest) bool { return c.part.name == n.Part && c.size == n.Ranks })
	})
}

func (s *suite) resultsPath() string { return filepath.Join(s.out, "results.json") }

func (s *suite) load() error {
	earlier, err := os.ReadFile(s.resultsPath())
	if err == nil {
		err = json.Unmarshal(earlier, &s.report)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("cannot add to %s: %w", s.resultsPath(), err)
	}
	return nil
}

func (s *suite) describe(command string) invocation {
	software := []string{"gorun " + s.gorun.version, runtime.Version()}
	for _, l := range s.peers {
		software = append(software, l.name)
	}
	return invocation{command, s.hardware(), strings.Join(software, ", "), runtime.NumCPU()}
}

func (s *suite) hardware() string {
	described, _ := s.tool("env", "LC_ALL=C", "lscpu") // without it the description is only shorter
	kernel, _ := s.tool("uname", "-sr")
	model := runtime.GOARCH
	if match := regexp.MustCompile(`Model name:\s+(.*)`).FindStringSubmatch(described); match != nil {
		model = match[1]
	}
	if strings.Contains(described, "Hypervisor vendor") {
		model += " (virtual)"
	}
	return fmt.Sprintf("%d CPUs of %s, %s", runtime.NumCPU(), model, kernel)
}

func (s *suite) save() error {
	encoded, err := json.MarshalIndent(s.report, "", " ")
	if err != nil {
		return err
	}
	return errors.Join(os.MkdirAll(s.out, 0o755), os.WriteFile(s.resultsPath(), encoded, 0o644),
		os.WriteFile(filepath.Join(s.out, "results.md"), []byte(s.report.summary()+"\n"+s.report.details()), 0o644))
}
