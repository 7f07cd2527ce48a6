package main

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func squeezed(text string) string { return strings.Join(strings.Fields(text), " ") }

func exampleReport() report {
	short, long := workload{"pingpong", 8}, workload{"pingpong", 4 * mib}
	entrants := []entrant{{name: goSlices, role: ours}, {name: gorunC, role: ours}, {name: "A", role: peer}, {name: "B", role: peer}}
	rounds := [][]figures{
		{{short: 1, long: 10}, {short: 1, long: 10}, {short: 50, long: 10}},
		{{short: 2, long: 1}, {short: 2}},
		{{short: 4, long: 90}},
		{{short: 8, long: 8}},
	}
	r := report{Runs: []invocation{{"suite", "hardware", "software", 2}}}
	r.record(newResult("shm", 2, short, entrants, rounds))
	r.record(newResult("shm", 2, long, entrants, rounds))
	return r
}

func TestTheSummaryHidesNoLoss(t *testing.T) {
	r := exampleReport()
	summary := r.summary()
	for _, want := range []string{
		"| Go, 2 ranks | ratio, geometric mean | ≥ 1.4, then 2 | 1.79 | first met, **second missed** |",
		"| Go, 2 ranks | ratio, worst | ≥ 1 | 0.800 | **missed** |",
		"| Go, 8 B one way | ratio | ≥ 1.3 | 4 | met |",
		"| Go, 8 ranks | ratio, worst | ≥ 1.1 | | not measured |",
		"| C, 2 ranks | ratio, worst | ≥ 0.95 | | **failed** |",
		"| gorun Go | pingpong:4194304 0.80 |",
		"| gorun C | pingpong:4194304 failed |",
	} {
		if !strings.Contains(squeezed(summary), want) {
			t.Errorf("no %q in:\n%s", want, summary)
		}
	}
}

func TestAUsualRunMeasuresEveryTarget(t *testing.T) {
	s := &suite{options: options{effort: effort(slices.Index(efforts, "usual")), parts: parts}}
	for _, target := range targets {
		if !slices.ContainsFunc(s.plan(), func(c *contest) bool {
			return slices.ContainsFunc(c.workloads, func(w workload) bool {
				return target.where.covers(newResult(c.part.name, c.size, w, nil, nil))
			})
		}) {
			t.Errorf("nothing measures %+v", target.where)
		}
	}
}

func TestAFailedJobsLastFigureIsNotTrusted(t *testing.T) {
	asked, got := cross("halo bcast scan", 8), figures{}
	err := got.read("a warning\nhalo 2 8 1.5\nbcast 2 8 2\n", 2, asked, errors.New("status 1"))
	if len(got) != 1 || got[asked[0]] != 1.5 || err == nil {
		t.Errorf("got %v, %v", got, err)
	}
	if err := (figures{}).read("halo 1 8 1\n", 2, asked[:1], nil); err == nil {
		t.Error("a job of one rank passed for one of two")
	}
}

func TestPublishingReplacesOnlyTheFigures(t *testing.T) {
	s := &suite{source: t.TempDir(), report: exampleReport()}
	s.out = t.TempDir()
	page, err := os.ReadFile("../../docs/performance.md")
	path := s.inSource("docs/performance.md")
	if err := errors.Join(err, os.Mkdir(s.inSource("docs"), 0o755), os.WriteFile(path, page, 0o644),
		os.Mkdir(filepath.Join(s.out, "plots"), 0o755), os.WriteFile(filepath.Join(s.out, "plots/headline.svg"), nil, 0o644),
		s.publishReport(), s.publishReport()); err != nil {
		t.Fatal(err)
	}
	written, _ := os.ReadFile(path)
	_, method, _ := strings.Cut(string(page), figuresEnd)
	if text := string(written); !strings.HasSuffix(text, method) || strings.Count(text, "(plots/headline.svg)") != 1 {
		t.Errorf("the page is now:\n%s", text)
	}
	if _, err := os.Stat(s.inSource("docs/plots/headline.svg")); err != nil {
		t.Error(err)
	}
}

func TestProgramsMustPassTheirOwnChecks(t *testing.T) {
	const passed = "\nSuccess=1\nCommWorldProcs=2\n"
	if checkHPCC(passed, 2) != nil || checkHPCC(passed, 4) == nil || checkHPCC(passed+"MPIRandomAccess_Errors=3\n", 2) == nil {
		t.Error("hpcc's output is misjudged")
	}
	const loop = "the timed run:\nLoop time of 1.5 on 2 procs\nenergy before and after: -2 "
	if seconds, err := readLAMMPS(loop+"-2.001", 2); seconds != 1.5 || err != nil {
		t.Errorf("got %v, %v", seconds, err)
	}
	if _, err := readLAMMPS(loop+"NaN", 2); err == nil {
		t.Error("a run that lost its energy passed")
	}
}
