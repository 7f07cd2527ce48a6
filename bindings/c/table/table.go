// Package table describes MPI's C interface: each call, and each constant in each of the three
// ABIs. ../README.md explains the notation. It is not part of the public API.
package table

import (
	"embed"
	"fmt"
	"io/fs"
	"strings"
)

//go:embed *.calls *.constants
var files embed.FS

// Table is the whole interface.
type Table struct {
	Chapters  []Chapter
	Constants []Constant
}

// Chapter is the calls of one file, with every form that its rows stand for.
type Chapter struct {
	Title string
	Calls []Call
}

// Load reads the table.
func Load() (*Table, error) {
	var t Table
	entries, err := fs.ReadDir(files, ".")
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		text, err := fs.ReadFile(files, entry.Name())
		if err != nil {
			return nil, err
		}
		if err := t.add(entry.Name(), string(text)); err != nil {
			return nil, err
		}
	}
	return &t, nil
}

// Calls returns the calls of all chapters. A call's place in the list is its number.
func (t *Table) Calls() []Call {
	var all []Call
	for _, chapter := range t.Chapters {
		all = append(all, chapter.Calls...)
	}
	return all
}

func (t *Table) add(name, text string) error {
	parseRow := t.constantParser()
	if strings.HasSuffix(name, ".calls") {
		title, _, _ := strings.Cut(text, "\n")
		t.Chapters = append(t.Chapters, Chapter{Title: strings.TrimPrefix(title, "# ")})
		parseRow = t.Chapters[len(t.Chapters)-1].add
	}
	for i, line := range strings.Split(text, "\n") {
		line, _, _ = strings.Cut(line, "#")
		if line = strings.TrimSpace(line); line == "" {
			continue
		}
		if err := parseRow(line); err != nil {
			return fmt.Errorf("%s:%d: %w", name, i+1, err)
		}
	}
	return nil
}

// prefixed completes a name from the table, where MPI_ goes without saying.
func prefixed(name string) string {
	if strings.HasPrefix(name, "MPIX_") {
		return name
	}
	return "MPI_" + name
}

// goName turns MPI_Comm_rank into CommRank, and MPI_ERR_TYPE into ErrType.
func goName(name string) string {
	var joined strings.Builder
	for _, word := range strings.Split(name, "_")[1:] {
		if word != "" {
			joined.WriteString(strings.ToUpper(word[:1]) + strings.ToLower(word[1:]))
		}
	}
	if pair, ok := strings.CutPrefix(joined.String(), "2"); ok {
		return "Two" + goName("_"+pair)
	}
	return joined.String()
}
