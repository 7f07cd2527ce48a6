// Package hosts finds the hosts that a job may use: from -H, from a host file, or from a
// scheduler's allocation. It contacts nothing. It is not part of the public API.
package hosts

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Limits on input, far above any real cluster.
const (
	MaxHosts     = 1 << 18
	MaxSlots     = 1 << 20 // on one host
	maxFileBytes = 64 << 20
)

// Host is a machine and the room that the job has on it.
type Host struct {
	Name     string // a name or an address, perhaps after "user@"
	Slots    int    // the ranks that it takes before any host is oversubscribed
	MaxSlots int    // the most ranks that it ever takes; 0 means no limit
	Local    bool   // its agent is started directly, as a child of gorun

	counted bool // Slots was written out, and does not merely count mentions
}

// List is the hosts of a job, each once, in the order of first mention.
type List struct {
	Hosts     []Host
	Scheduler Scheduler // whose allocation they belong to
}

// Find returns the hosts that -H (names), --hostfile (path) and the scheduler's variables agree on.
// Each of the three, if present, narrows those after it. With none, the list is this machine
// with no slots, for the caller to fill in.
func Find(names, path string, getenv func(string) string) (List, error) {
	list, err := allocation(getenv)
	if err != nil {
		return List{}, err
	}
	source := "the " + string(list.Scheduler) + " allocation"
	if path != "" {
		chosen, err := ReadFile(path)
		if err != nil {
			return List{}, err
		}
		if list.Hosts, err = narrow(list.Hosts, source, chosen); err != nil {
			return List{}, fmt.Errorf("%s: %w", path, err)
		}
		source = path
	}
	if names != "" {
		chosen, err := ParseNames(names)
		if err == nil {
			list.Hosts, err = narrow(list.Hosts, source, chosen)
		}
		if err != nil {
			return List{}, fmt.Errorf("-H: %w", err)
		}
	}
	if len(list.Hosts) == 0 {
		return thisMachine(), nil
	}
	for i, host := range list.Hosts {
		if list.Scheduler == Slurm { // salloc's shell is outside the job, even on one of its nodes
			list.Hosts[i].Local = host.Name == getenv("SLURMD_NODENAME")
		} else {
			list.Hosts[i].Local = IsLocal(host.Name)
		}
	}
	return list, nil
}

// Around returns the hosts onto which a process without a launcher spawns, its own first: those of
// the allocation that it runs in, or else its own alone, with no slots.
func Around(getenv func(string) string) (List, error) {
	list, err := Find("", "", getenv)
	own := slices.IndexFunc(list.Hosts, func(host Host) bool { return host.Local })
	if own < 0 {
		return thisMachine(), err
	}
	list.Hosts = slices.Concat(list.Hosts[own:], list.Hosts[:own])
	return list, nil
}

func thisMachine() List { return List{Hosts: []Host{{Name: ownName(), Local: true}}} }

// narrow returns the chosen hosts as the source knows them, with the slots that the user counted.
func narrow(known []Host, source string, chosen []Host) ([]Host, error) {
	if len(known) == 0 {
		return chosen, nil
	}
	index := NewIndex(known)
	var narrowed tally
	for _, want := range chosen {
		i, ok := index.Find(want.Name)
		if !ok {
			return nil, fmt.Errorf("%s is not in %s, which has %s", want.Name, source, Summary(known))
		}
		host := known[i]
		if want.counted {
			host.Slots, host.counted = want.Slots, true
		}
		if want.MaxSlots > 0 {
			host.MaxSlots = want.MaxSlots
		}
		if err := narrowed.add(host); err != nil {
			return nil, err
		}
	}
	return narrowed.list()
}

// Summary names the first few hosts of a list.
func Summary(list []Host) string {
	const shown = 8
	var names []string
	for _, host := range list[:min(len(list), shown)] {
		names = append(names, host.Name)
	}
	if len(list) > shown {
		names = append(names, fmt.Sprintf("and %d more", len(list)-shown))
	}
	return strings.Join(names, ", ")
}

// tally adds up the mentions of each host.
type tally struct {
	hosts []Host
	index map[string]int
}

func (t *tally) add(host Host) error {
	key := strings.ToLower(host.Name)
	i, seen := t.index[key]
	if !seen {
		if len(t.hosts) == MaxHosts {
			return errTooManyHosts
		}
		if t.index == nil {
			t.index = map[string]int{}
		}
		t.index[key] = len(t.hosts)
		t.hosts = append(t.hosts, host)
		return nil
	}
	sum := &t.hosts[i]
	sum.Slots += host.Slots
	sum.MaxSlots = max(sum.MaxSlots, host.MaxSlots)
	sum.counted = true
	if sum.Slots > MaxSlots {
		return fmt.Errorf("%s has more than %d slots", host.Name, MaxSlots)
	}
	return nil
}

// list leaves out the hosts that were given no slots.
func (t *tally) list() ([]Host, error) {
	list := slices.DeleteFunc(t.hosts, func(host Host) bool { return host.Slots == 0 })
	if len(list) == 0 {
		return nil, errors.New("no host with a slot is listed")
	}
	return list, nil
}

var errTooManyHosts = fmt.Errorf("more than %d hosts", MaxHosts)

// lazyRegexp puts off compiling, which would otherwise add to the start of every job.
func lazyRegexp(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}
