package job

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/gorun-mpi/gorun/internal/hosts"
	"github.com/gorun-mpi/gorun/internal/settings"
	"github.com/gorun-mpi/gorun/launcher/placement"
)

// Spec is the job that a user asks for.
type Spec struct {
	Programs []Program
	Hosts    hosts.List
	Policy   placement.Policy
	Settings settings.Settings

	SSH             string
	BindToCores     bool
	Stdin           int // the rank that reads it, or NoRank
	TagOutput       bool
	Timeout         time.Duration // 0 means none
	SignalGrace     time.Duration // between a signal that gorun passes on and SIGKILL
	FailureGrace    time.Duration // between SIGTERM and SIGKILL when the job fails
	AbortOnDeadlock bool
	TraceFile       string

	Adopted int // the pid of a lone process that is the first world, or 0
}

// NoRank as Spec.Stdin gives every rank an empty input.
const NoRank = -1

// Program is what some ranks run.
type Program struct {
	Args  []string
	Ranks int    // 0 means one for each free slot
	Dir   string // absolute
	Host  string // empty means any
	Env   []string
	GPUs  *int // for each rank; nil leaves devices to the ranks
}

func (s *Spec) newPool() *placement.Pool {
	list := slices.Clone(s.Hosts.Hosts)
	if list[0].Slots == 0 {
		list[0].Slots = placement.UsableCPUs()
	}
	return placement.NewPool(list, s.Policy)
}

func wantGPUs(programs []Program) bool {
	return slices.ContainsFunc(programs, func(p Program) bool { return p.GPUs != nil })
}

func demands(programs []Program) (demands []placement.Program) {
	for _, p := range programs {
		demand := placement.Program{Ranks: p.Ranks, Host: p.Host}
		if p.GPUs != nil {
			demand.Devices = *p.GPUs
		}
		demands = append(demands, demand)
	}
	return demands
}

// DryRun writes where each rank would run. It contacts nothing, so it takes devices for granted.
func DryRun(spec Spec, out io.Writer) error {
	wanted := demands(spec.Programs)
	for i := range wanted {
		wanted[i].Devices = 0
	}
	places, err := spec.newPool().Place(wanted)
	if err != nil {
		return err
	}
	lines := bufio.NewWriter(out)
	for rank, place := range places {
		p := spec.Programs[place.Program]
		fmt.Fprintf(lines, "rank %d host %s runs %q", rank, spec.Hosts.Hosts[place.Host].Name, p.Args[0])
		if p.GPUs != nil && *p.GPUs > 0 {
			fmt.Fprint(lines, " if the host has the devices, which were not counted")
		}
		fmt.Fprintln(lines)
	}
	return lines.Flush()
}
