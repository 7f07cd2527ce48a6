package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

func (s *suite) draw() error {
	if s.noPlots {
		return nil
	}
	s.say("drawing the plots")
	if _, err := s.tool("go", "run", "-C", s.inSource("bench/plot"), ".", s.resultsPath(), filepath.Join(s.out, "plots")); err != nil {
		return fmt.Errorf("drawing the plots: %w", err)
	}
	return nil
}

const (
	figuresBegin = "<!-- The suite writes from here. -->\n"
	figuresEnd   = "<!-- The suite writes up to here. -->\n"
)

// published are the plots that docs/performance.md shows. The README shows the first.
var published = []struct{ name, caption string }{
	{"headline", "The standard cases: the best peer's time over gorun's"},
	{"summary", "Every case of every part"},
	{"sizes-2", "Time against size, 2 ranks"},
	{"sizes-2-ratio", "Ratio against size, 2 ranks"},
	{"sizes-8", "Time against size, 8 ranks"},
	{"sizes-8-ratio", "Ratio against size, 8 ranks"},
}

// publishReport replaces the figures in docs/performance.md, and the plots that it shows.
func (s *suite) publishReport() error {
	path := s.inSource("docs/performance.md")
	page, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	before, rest, _ := strings.Cut(string(page), figuresBegin)
	_, after, found := strings.Cut(rest, figuresEnd)
	if !found {
		return fmt.Errorf("%s has lost the comments that mark the place for figures", path)
	}
	section := s.report.summary() + "\n### Plots\n"
	for _, p := range published {
		file := "plots/" + p.name + ".svg"
		plot, err := os.ReadFile(filepath.Join(s.out, file))
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return err
		}
		if err := errors.Join(os.MkdirAll(s.inSource("docs/plots"), 0o755), os.WriteFile(s.inSource("docs/"+file), plot, 0o644)); err != nil {
			return err
		}
		section += fmt.Sprintf("\n%s:\n\n![%[1]s](%s)\n", p.caption, file)
	}
	return os.WriteFile(path, []byte(before+figuresBegin+"\n"+section+"\n"+figuresEnd+after), 0o644)
}
