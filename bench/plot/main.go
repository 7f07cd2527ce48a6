// Command plot draws the results of bench/suite as SVG files.
//
//	plot RESULTS.json FOLDER
//
// It is a module of its own so that users of the library do not depend on gonum.
// It is not part of the public API.
package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
)

type result struct {
	Part, Case, Unit string
	Ranks, Bytes     int
	Entries          []entry
}

type entry struct {
	Name          string
	Median, Ratio float64
}

func main() {
	log.SetFlags(0)
	if len(os.Args) != 3 {
		log.Fatal("usage: plot RESULTS.json FOLDER")
	}
	if err := run(os.Args[1], os.Args[2]); err != nil {
		log.Fatal(err)
	}
}

func run(resultsPath, folder string) error {
	encoded, err := os.ReadFile(resultsPath)
	if err != nil {
		return err
	}
	var report struct {
		Runs    []struct{ CPUs int }
		Results []result
	}
	if err := json.Unmarshal(encoded, &report); err != nil {
		return err
	}
	if len(report.Runs) == 0 {
		return fmt.Errorf("%s records no run", resultsPath)
	}
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return err
	}
	groups := groupBy(report.Results, func(r result) string { return fmt.Sprint(r.Part, "-", r.Ranks) })
	for _, group := range groups {
		path := filepath.Join(folder, fmt.Sprint(group[0].Part, "-", group[0].Ranks))
		if err := cmp.Or(drawCurves(path+".svg", group, times), drawCurves(path+"-ratio.svg", group, ratios)); err != nil {
			return err
		}
	}
	standard := slices.DeleteFunc(slices.Clone(groups), func(group []result) bool { return group[0].Part != "shm" })
	return cmp.Or(drawSummary(filepath.Join(folder, "summary.svg"), groups), drawHeadline(filepath.Join(folder, "headline.svg"), standard, report.Runs[0].CPUs))
}

// groupBy keeps groups in the order in which they first appear.
func groupBy(results []result, key func(result) string) (groups [][]result) {
	for _, r := range results {
		i := slices.IndexFunc(groups, func(group []result) bool { return key(group[0]) == key(r) })
		if i < 0 {
			i, groups = len(groups), append(groups, nil)
		}
		groups[i] = append(groups[i], r)
	}
	return groups
}

func entrants(results []result) (names []string) {
	for _, r := range results {
		for _, e := range r.Entries {
			if !slices.Contains(names, e.Name) {
				names = append(names, e.Name)
			}
		}
	}
	return names
}
