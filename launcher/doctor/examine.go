package doctor

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/gorun-mpi/gorun/internal/control"
	"github.com/gorun-mpi/gorun/internal/devices"
	"github.com/gorun-mpi/gorun/internal/environ"
	"github.com/gorun-mpi/gorun/internal/network"
	"github.com/gorun-mpi/gorun/internal/settings"
	"github.com/gorun-mpi/gorun/launcher/placement"
	"github.com/gorun-mpi/gorun/transport"
	"github.com/gorun-mpi/gorun/transport/choose"
)

// report is what was found on one host.
type report []topic

type topic struct {
	Name  string
	Lines []string
}

func (r report) String() string {
	var text strings.Builder
	for _, topic := range r {
		name := topic.Name
		for _, line := range topic.Lines {
			fmt.Fprintf(&text, "  %-12s %s\n", name, line)
			name = ""
		}
	}
	return text.String()
}

func examine(ctx context.Context, wanted request) report {
	_ = environ.Apply(wanted.Env) // they come from an environment or a command line, so they are well formed
	openCL := make(chan []string, 1)
	go func() { openCL <- devices.Examine(ctx, os.Environ()).Lines() }()
	found := report{
		{"system", []string{system()}},
		{"CPUs", []string{cpus()}},
		{"limits", []string{limits()}},
		{"interfaces", interfaces(wanted.Settings.Interfaces)},
	}
	found = append(found, transports(wanted.Settings)...)
	return append(found, topic{"OpenCL", <-openCL}, topic{"other MPIs", otherMPIs(os.Getenv("PATH"))})
}

func system() string {
	var names unix.Utsname
	if err := unix.Uname(&names); err != nil {
		return err.Error()
	}
	text := unix.ByteSliceToString
	return fmt.Sprintf("%s %s on %s, as user %d", text(names.Sysname[:]), text(names.Release[:]), text(names.Machine[:]), os.Geteuid())
}

func cpus() string {
	if usable := placement.UsableCPUs(); usable < runtime.NumCPU() {
		return fmt.Sprintf("%d usable, of which a cgroup quota pays for %d", runtime.NumCPU(), usable)
	}
	return fmt.Sprint(runtime.NumCPU(), " usable")
}

func limits() string {
	limit := func(resource int, unit uint64, suffix string) string {
		var found unix.Rlimit
		if err := unix.Getrlimit(resource, &found); err != nil {
			return err.Error()
		} else if found.Cur >= math.MaxInt64 {
			return "unlimited"
		}
		return fmt.Sprint(found.Cur/unit, suffix)
	}
	return fmt.Sprintf("open files %s, processes %s, locked memory %s, address space %s",
		limit(unix.RLIMIT_NOFILE, 1, ""), limit(unix.RLIMIT_NPROC, 1, ""),
		limit(unix.RLIMIT_MEMLOCK, 1<<10, " KiB"), limit(unix.RLIMIT_AS, 1<<20, " MiB"))
}

func interfaces(keep []string) (lines []string) {
	addresses, err := network.Addresses(nil)
	if err != nil {
		return []string{err.Error()}
	}
	for _, address := range addresses {
		line := address.Interface + " " + address.Prefix.String()
		if address.Speed > 0 {
			line += fmt.Sprintf(", %d Mbit/s", address.Speed)
		}
		if !address.Matches(keep) {
			line += " (left out by --iface)"
		}
		lines = append(lines, line)
	}
	return lines
}

func transports(chosen settings.Settings) (topics []topic) {
	memory, _ := control.NewMemory() // without it, shm says what it lacks
	defer memory.Close()
	for _, verdict := range choose.Probe(transport.Config{
		Memory: memory, Ancestor: os.Getpid(),
		Interfaces: chosen.Interfaces, LowPort: chosen.LowPort, HighPort: chosen.HighPort, Encrypt: chosen.Encrypt,
	}) {
		lines := []string{strings.TrimSuffix("works: "+verdict.Detail, ": ")}
		if !verdict.Works() {
			lines = []string{"unavailable: " + verdict.Reason}
		}
		if verdict.Remedy != "" {
			lines = append(lines, "  remedy: "+verdict.Remedy)
		}
		topics = append(topics, topic{verdict.Name, lines})
	}
	return topics
}

// otherMPIs lists the launchers on a PATH. It goes by their real names, and runs none of them.
func otherMPIs(path string) (lines []string) {
	makers := map[string]string{"orterun": "Open MPI", "prterun": "Open MPI", "mpiexec.hydra": "MPICH's family"}
	var seen []string
	for _, folder := range filepath.SplitList(path) {
		for _, name := range []string{"mpirun", "mpiexec", "mpiexec.openmpi", "mpiexec.mpich"} {
			launcher := filepath.Join(folder, name)
			target, err := filepath.EvalSymlinks(launcher)
			if err != nil || filepath.Base(target) == "gorun" || slices.Contains(seen, target) {
				continue
			}
			seen = append(seen, target)
			lines = append(lines, fmt.Sprintf("%s (%s)", launcher, cmp.Or(makers[filepath.Base(target)], target)))
		}
	}
	if len(lines) == 0 {
		return []string{"none on the PATH"}
	}
	return lines
}
