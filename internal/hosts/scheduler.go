package hosts

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Scheduler names a batch system. It is empty outside an allocation.
type Scheduler string

// The schedulers whose allocations are found.
const (
	Slurm      Scheduler = "Slurm"
	GridEngine Scheduler = "Grid Engine"
	PBS        Scheduler = "PBS"
)

// allocation returns the hosts that a scheduler has granted. Slurm comes first, since its
// wrappers for PBS users set PBS's variables too.
func allocation(getenv func(string) string) (List, error) {
	if nodes := firstSet(getenv, "SLURM_JOB_NODELIST", "SLURM_NODELIST"); nodes.value != "" {
		list, err := slurmHosts(nodes, firstSet(getenv, "SLURM_TASKS_PER_NODE", "SLURM_JOB_CPUS_PER_NODE"))
		return List{Hosts: list, Scheduler: Slurm}, err
	}
	file := firstSet(getenv, "PE_HOSTFILE", "PBS_NODEFILE")
	if file.value == "" {
		return List{}, nil
	}
	list, err := ReadFile(file.value)
	if err != nil {
		return List{}, fmt.Errorf("%s: %w", file.name, err)
	}
	if file.name == "PE_HOSTFILE" {
		return List{Hosts: list, Scheduler: GridEngine}, nil
	}
	return List{Hosts: list, Scheduler: PBS}, nil
}

type variable struct{ name, value string }

func (v variable) String() string { return fmt.Sprintf("%s=%.80q", v.name, v.value) }

func firstSet(getenv func(string) string, usual, other string) variable {
	if getenv(usual) == "" && getenv(other) != "" {
		return variable{other, getenv(other)}
	}
	return variable{usual, getenv(usual)}
}

var slurmRun = lazyRegexp(`^(\d+)(?:\(x(\d+)\))?$`)

// slurmHosts pairs a list such as "gpu[01-03],login" with counts such as "2(x3),1".
func slurmHosts(nodes, counts variable) ([]Host, error) {
	budget := MaxHosts
	list, err := parseMentions(nodes.value, &budget)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", nodes, err)
	}
	var slots []int
	for run := range strings.SplitSeq(counts.value, ",") {
		parts := slurmRun().FindStringSubmatch(run)
		if parts == nil {
			return nil, fmt.Errorf("%s is not a list of counts such as 2(x3),1", counts)
		}
		count, countErr := parseSlots(parts[1])
		times, timesErr := parseSlots(cmp.Or(parts[2], "1"))
		if err := cmp.Or(countErr, timesErr); err != nil {
			return nil, fmt.Errorf("%s: %w", counts, err)
		}
		if slots = append(slots, slices.Repeat([]int{count}, times)...); len(slots) > len(list) {
			break
		}
	}
	if len(slots) != len(list) {
		return nil, fmt.Errorf("%s does not have one count for each of the %d hosts in %s", counts, len(list), nodes)
	}
	var all tally
	for i, host := range list {
		if host.counted {
			return nil, fmt.Errorf("%s: a node's name has a colon", nodes)
		}
		if err := all.add(Host{Name: host.Name, Slots: slots[i]}); err != nil {
			return nil, fmt.Errorf("%s: %w", nodes, err)
		}
	}
	if list, err = all.list(); err != nil {
		return nil, fmt.Errorf("%s: %w", counts, err)
	}
	return list, nil
}
