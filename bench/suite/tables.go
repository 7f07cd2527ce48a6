package main

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode/utf8"
)

// A table is Markdown whose columns also line up in a terminal. Its first row is the heading.
type table [][]string

func (t table) String() string {
	const widest = 72 // a longer cell does not pad the others
	widths := make([]int, len(t[0]))
	for _, row := range t {
		for i, cell := range row {
			widths[i] = max(widths[i], min(utf8.RuneCountInString(cell), widest))
		}
	}
	var text strings.Builder
	for n, row := range t {
		for i, cell := range row {
			fmt.Fprintf(&text, "| %-*s ", widths[i], cell)
		}
		text.WriteString("|\n")
		if n == 0 {
			for _, width := range widths {
				text.WriteString("|" + strings.Repeat("-", width+2))
			}
			text.WriteString("|\n")
		}
	}
	return text.String()
}

// titled returns a table under a heading, or nothing if it has no rows.
func (t table) titled(title string) string {
	if len(t) == 1 {
		return ""
	}
	return fmt.Sprintf("\n### %s\n\n%v", title, t)
}

// figure keeps three significant digits, or all before the point.
func figure(value float64) string {
	if value == math.Trunc(value) {
		return fmt.Sprintf("%.0f", value)
	}
	return fmt.Sprintf("%.*f", max(2-int(math.Floor(math.Log10(value))), 0), value)
}

// groups cuts the results wherever the part or the number of ranks changes.
func (r *report) groups() (groups [][]result) {
	for i, next := range r.Results {
		if i == 0 || next.Part != r.Results[i-1].Part || next.Ranks != r.Results[i-1].Ranks {
			groups = append(groups, nil)
		}
		groups[len(groups)-1] = append(groups[len(groups)-1], next)
	}
	return groups
}

func entrantsOf(group []result) (all []entry) {
	for _, r := range group {
		for _, e := range r.Entries {
			if !slices.ContainsFunc(all, func(known entry) bool { return known.Name == e.Name }) {
				all = append(all, e)
			}
		}
	}
	return all
}

func (r result) entryOf(name string) entry {
	if i := slices.IndexFunc(r.Entries, func(e entry) bool { return e.Name == name }); i >= 0 {
		return r.Entries[i]
	}
	return entry{}
}

// details has every figure.
func (r *report) details() string {
	var text strings.Builder
	for _, group := range r.groups() {
		text.WriteString(figuresOf(group).titled(fmt.Sprintf("%s, %d ranks", group[0].Part, group[0].Ranks)))
	}
	return text.String()
}

func figuresOf(group []result) table {
	entrants := entrantsOf(group)
	t := table{{group[0].Unit}}
	for _, e := range entrants {
		t[0] = append(t[0], e.Name)
	}
	for _, result := range group {
		row := []string{result.label()}
		for _, e := range entrants {
			row = append(row, result.entryOf(e.Name).String())
		}
		t = append(t, row)
	}
	return t
}

func (e entry) String() string {
	switch {
	case e.Name == "":
		return ""
	case e.failed():
		return "failed"
	case e.Ratio > 0:
		return fmt.Sprintf("%s (%sx)", figure(e.Median), figure(e.Ratio))
	}
	return figure(e.Median)
}

// summary has the conditions, the targets, each entrant's standing, the main figures, and every loss.
func (r *report) summary() string {
	var text strings.Builder
	text.WriteString(r.conditions())
	text.WriteString(r.targets().titled("Targets"))
	standings, losses := r.standings()
	text.WriteString(standings.titled("The best peer's figure over gorun's"))
	text.WriteString(losses.titled("Where gorun loses"))
	for _, group := range r.groups() {
		if i := partIndex(group[0].Part); i >= 0 && parts[i].featured {
			text.WriteString(figuresOf(group).titled(fmt.Sprintf("%s (`%s`, %d ranks)", parts[i].about, parts[i].name, group[0].Ranks)))
		}
	}
	if len(r.Notes) > 0 {
		text.WriteString("\n### Notes\n\n")
	}
	for _, n := range r.Notes {
		fmt.Fprintf(&text, "- `%s`, %d ranks: %s\n", n.Part, n.Ranks, n.Text)
	}
	return text.String()
}

func (r *report) conditions() string {
	var text strings.Builder
	var previous invocation
	for _, run := range r.Runs {
		if run.Hardware == previous.Hardware && run.Software == previous.Software {
			fmt.Fprintf(&text, "Then `%s` ran there.\n", run.Command)
		} else {
			fmt.Fprintf(&text, "`%s` ran on %s, with %s.\n", run.Command, run.Hardware, run.Software)
		}
		previous = run
	}
	if slices.ContainsFunc(r.Results, func(r result) bool { return r.Ranks > previous.CPUs }) {
		fmt.Fprintf(&text, "**Jobs of more than %d ranks share those %[1]d CPUs.**\n", previous.CPUs)
	}
	return text.String()
}

func (r *report) standings() (standings, losses table) {
	standings = table{{"Part", "Ranks", "Entrant", "Cases", "Geometric mean", "Worst", "Worst case"}}
	losses = table{{"Part", "Ranks", "Entrant", "Cases, with their ratios"}}
	for _, group := range r.groups() {
		for _, e := range entrantsOf(group) {
			var ratios []float64
			var labels, lost []string
			for _, result := range group {
				switch e := result.entryOf(e.Name); {
				case e.Role == ours && e.failed():
					lost = append(lost, result.label()+" failed")
				case e.Ratio > 0:
					ratios, labels = append(ratios, e.Ratio), append(labels, result.label())
					if e.Ratio < 1 {
						lost = append(lost, fmt.Sprintf("%s %.2f", result.label(), e.Ratio))
					}
				}
			}
			who := []string{group[0].Part, fmt.Sprint(group[0].Ranks), e.Name}
			if ratios != nil {
				worst := slices.Min(ratios)
				standings = append(standings, append(who,
					fmt.Sprint(len(ratios)), figure(geometricMean(ratios)), figure(worst), labels[slices.Index(ratios, worst)]))
			}
			if lost != nil {
				losses = append(losses, append(who, strings.Join(lost, ", ")))
			}
		}
	}
	return standings, losses
}

func geometricMean(values []float64) float64 {
	var logs float64
	for _, value := range values {
		logs += math.Log(value)
	}
	return math.Exp(logs / float64(len(values)))
}
