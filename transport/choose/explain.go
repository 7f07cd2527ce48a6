package choose

import (
	"fmt"
	"slices"
	"strings"
)

const (
	indent   = "       " // the width of "gorun: "
	silencer = "`--transport shm,tcp` chooses TCP and silences this."
	maxNamed = 8 // hosts in a list
)

// Host is a host's name and the card of any one of its ranks.
type Host struct {
	Name string
	Card []byte
}

// class is the hosts whose transports came out alike. Explaining classes and not hosts keeps
// the text short for a thousand of them.
type class struct {
	hosts    []string
	verdicts []Verdict
}

// Explain returns the notices that rank 0 gives for the job: a warning if it falls back to TCP
// between hosts and, if verbose, what each pair of hosts uses.
func (s *Set) Explain(hosts []Host, verbose bool) []string {
	classes := classify(hosts)
	var notices []string
	if warning := fallbackWarning(classes); warning != "" && len(s.wanted) == 0 && len(hosts) > 1 {
		notices = append(notices, warning)
	}
	if verbose {
		notices = append(notices, s.table(classes))
	}
	return notices
}

func classify(hosts []Host) []*class {
	var classes []*class
	known := map[string]*class{}
	for _, host := range hosts {
		verdicts, _ := decodeCard(host.Card) // Connect reports a card that cannot be read
		for i := range verdicts {
			verdicts[i].Address = ""
		}
		key := string(encodeCard(verdicts))
		if known[key] == nil {
			known[key] = &class{verdicts: verdicts}
			classes = append(classes, known[key])
		}
		known[key].hosts = append(known[key].hosts, host.Name)
	}
	return classes
}

// fallbackWarning names the hosts that have no better network than TCP, and why.
func fallbackWarning(classes []*class) string {
	var slow, causes, interfaces []string
	lacking := map[string][]string{} // by cause
	for _, c := range classes {
		fallback := find(c.verdicts, tcp)
		better := slices.DeleteFunc(slices.Clone(c.verdicts), func(v Verdict) bool {
			return !v.Network || v.Preference <= fallback.Preference
		})
		if !fallback.Works() || slices.ContainsFunc(better, Verdict.Works) {
			continue
		}
		slow, interfaces = append(slow, c.hosts...), addOnce(interfaces, fallback.Detail)
		for _, v := range better {
			cause := "no " + title(v.Name) + " on %s (" + v.Reason + ")"
			causes, lacking[cause] = addOnce(causes, cause), append(lacking[cause], c.hosts...)
		}
	}
	if len(causes) == 0 {
		return ""
	}
	for i, cause := range causes {
		causes[i] = strings.Replace(cause, "%s", list(lacking[cause]), 1)
	}
	return fmt.Sprintf("warning: %s; using TCP over %s, which is slower.\n%s`gorun doctor -H %s` shows the probe. %s",
		strings.Join(causes, "; "), list(interfaces), indent, strings.Join(slow[:min(len(slow), maxNamed)], ","), silencer)
}

func (s *Set) table(classes []*class) string {
	lines := []string{"transports:"}
	for i, a := range classes {
		hosts := list(a.hosts)
		lines = append(lines, fmt.Sprintf("within %s: %s", hosts, s.best(a, a, false)))
		if len(a.hosts) > 1 {
			lines = append(lines, fmt.Sprintf("among %s: %s", hosts, s.best(a, a, true)))
		}
		for _, b := range classes[i+1:] {
			lines = append(lines, fmt.Sprintf("between %s and %s: %s", hosts, list(b.hosts), s.best(a, b, true)))
		}
	}
	return strings.Join(lines, "\n"+indent)
}

// best describes the most preferred transport that two classes have in common.
func (s *Set) best(a, b *class, apart bool) string {
	for _, v := range a.verdicts {
		other := find(b.verdicts, v.Name)
		switch {
		case v.Name == inproc || apart && !v.Network || !v.Works() || !other.Works():
		case v.Detail == "" || !apart && v.Name == tcp:
			return v.Name
		default:
			return v.Name + " over " + strings.Join(addOnce([]string{v.Detail}, other.Detail), " and ")
		}
	}
	return "none"
}

// title is what users call a transport in prose.
func title(name string) string {
	if name == "fabric" {
		return "RDMA"
	}
	return name
}

func list(names []string) string {
	if len(names) > maxNamed {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:maxNamed], ", "), len(names)-maxNamed)
	}
	return strings.Join(names, ", ")
}

func addOnce(words []string, word string) []string {
	if slices.Contains(words, word) {
		return words
	}
	return append(words, word)
}
