package job

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"
)

// alikeShown keeps a warning that each of a thousand ranks has from filling the screen.
const alikeShown = 3

// notices holds the first lines of what ranks have had to say. Those that differ only in their
// numbers share a key.
type notices map[string]*alike

type alike struct {
	first string
	all   map[string]bool
}

// admit reports whether to print a notice: not if it is a repeat, or one of many that are alike.
func (n notices) admit(text string) bool {
	headline, _, _ := strings.Cut(text, "\n")
	key := strings.Join(strings.FieldsFunc(headline, unicode.IsDigit), "0")
	if n[key] == nil {
		n[key] = &alike{first: headline, all: map[string]bool{}}
	}
	repeat := n[key].all[headline]
	n[key].all[headline] = true
	return !repeat && len(n[key].all) <= alikeShown
}

// withheld counts what admit has turned away, other than repeats.
func (n notices) withheld() (lines []string) {
	for _, key := range slices.Sorted(maps.Keys(n)) {
		if more := len(n[key].all) - alikeShown; more > 0 {
			lines = append(lines, fmt.Sprintf("%d more were like this one: %s", more, n[key].first))
		}
	}
	return lines
}
