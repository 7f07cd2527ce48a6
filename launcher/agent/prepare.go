package agent

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/vmihailenco/msgpack/v5"
	"golang.org/x/sys/unix"

	"github.com/gorun-mpi/gorun/internal/control"
	"github.com/gorun-mpi/gorun/internal/devices"
	"github.com/gorun-mpi/gorun/launcher/placement"
	"github.com/gorun-mpi/gorun/launcher/program"
	"github.com/gorun-mpi/gorun/launcher/redirect"
	"github.com/gorun-mpi/gorun/launcher/remote"
)

// command is a program as this host runs it.
type command struct {
	args, env []string
	dir       string
}

// prepare works out all that the host's ranks of a world need, so that no rank starts on any host
// unless they can on every one.
func (a *agent) prepare(plan *control.Prepare) (*control.Prepared, error) {
	if err := a.open(plan); err != nil {
		return nil, err
	}
	var ranks []*rank
	first := 0
	for number, wanted := range plan.Programs {
		hosts := plan.World.Hosts[first : first+wanted.Ranks]
		var resolved command
		if plan.Adopted == 0 && slices.Contains(hosts, plan.Host) {
			if err := checkFolder(wanted.Dir); err != nil {
				return nil, err
			}
			env := environment(wanted.Env)
			path, err := locate(wanted, env)
			if err != nil {
				return &control.Prepared{Lacks: control.AsRefusal(err), Program: number}, nil
			}
			libraries, err := redirect.Environment(path, env)
			if err != nil {
				return nil, err
			}
			resolved = command{args: slices.Concat([]string{path}, wanted.Args[1:]), env: append(env, libraries...), dir: wanted.Dir}
		}
		for i, host := range hosts {
			if host == plan.Host {
				ranks = append(ranks, &rank{
					id: plan.World.First + first + i, command: resolved, plan: plan,
					welcome: control.Welcome{
						World: plan.World, Rank: first + i, LocalRank: len(ranks), Program: number,
						Ancestor: a.ancestor, HostName: plan.HostName,
					},
				})
			}
		}
		first += wanted.Ranks
	}
	if err := checkDescriptors(len(a.running) + len(ranks)); err != nil {
		return nil, err
	}
	a.prepared[plan.World.First] = ranks
	return &control.Prepared{}, a.equip(ranks, plan)
}

// open makes, for the first world, what all of the host's ranks share.
func (a *agent) open(plan *control.Prepare) (err error) {
	if a.listener != nil {
		return nil
	}
	if plan.Adopted != 0 {
		a.ancestor, a.memory = plan.Adopted, inherit(control.AdoptedMemory)
	} else if a.memory, err = control.NewMemory(); err != nil {
		return err
	}
	if a.listener, err = control.Listen("agent"); err == nil {
		go a.accept()
	}
	return err
}

// inherit takes over a descriptor that this process was started with, if it was.
func inherit(fd int) *os.File {
	var stat syscall.Stat_t
	if syscall.Fstat(fd, &stat) != nil || stat.Mode&syscall.S_IFMT == syscall.S_IFCHR {
		return nil
	}
	syscall.CloseOnExec(fd)
	return os.NewFile(uintptr(fd), "inherited")
}

func checkFolder(dir string) error {
	if err := syscall.Access(dir+"/.", unix.X_OK); err != nil {
		return fmt.Errorf("cannot enter the working folder %s: %w", dir, err)
	}
	return nil
}

// checkDescriptors wants room for each rank's two output streams and its line, and some to spare.
func checkDescriptors(ranks int) error {
	var limit syscall.Rlimit
	if needed := uint64(3*ranks + 24); syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) == nil && limit.Cur < needed {
		return fmt.Errorf("%d ranks need %d open files, and the limit is %d; raise it with `ulimit -n`", ranks, needed, limit.Cur)
	}
	return nil
}

// environment is the agent's own, less what belongs to a job that gorun itself is a part of.
func environment(extra []string) []string {
	inherited := slices.DeleteFunc(os.Environ(), func(setting string) bool {
		return strings.HasPrefix(setting, control.OwnerVariable+"=") || strings.HasPrefix(setting, "PMI_")
	})
	return lastWins(inherited, extra)
}

// lastWins joins lists of NAME=VALUE, and keeps one setting of each name.
func lastWins(lists ...[]string) []string {
	return (&exec.Cmd{Env: slices.Concat(lists...)}).Environ()
}

// locate prefers the very path that gorun found, so that all hosts run the same Python.
func locate(wanted control.Program, env []string) (string, error) {
	if wanted.Path != "" && program.Check(wanted.Path) == nil {
		return wanted.Path, nil
	}
	if wanted.Digest != "" {
		if path, ok := remote.Cached(wanted.Digest, filepath.Base(wanted.Path)); ok {
			return path, nil
		}
	}
	path, _, err := program.Find(wanted.Args[0], wanted.Dir, env)
	return path, err
}

// equip gives each rank its CPUs and its variables.
func (a *agent) equip(ranks []*rank, plan *control.Prepare) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	cores := make([][]int, len(ranks))
	if plan.BindToCores {
		all, err := placement.Cores(len(a.running) + len(ranks))
		if err != nil {
			return fmt.Errorf("--bind-to core: %w", err)
		}
		cores = all[len(a.running):]
	}
	neighbours := len(a.running) + len(ranks)
	if a.ancestor != os.Getpid() {
		neighbours++ // the adopted process
	}
	for local, r := range ranks {
		r.cpus, r.welcome.Crowded = cores[local], neighbours > a.cpus
		share := a.cpus / neighbours
		if r.cpus != nil {
			share = len(r.cpus)
		}
		defaults := []string{
			"GOMAXPROCS=" + strconv.Itoa(max(share, 2)), // with 1, a woken goroutine waits milliseconds behind one that spins
			"PYTHONUNBUFFERED=1",                        // or what it has printed is lost when the job is ended
		}
		foreign := redirect.RankEnvironment(r.welcome.Rank, len(plan.World.Hosts), local, len(ranks))
		own := []string{
			"PWD=" + r.dir,
			"GORUN_COMMAND=" + self,
			"GORUN_RANK=" + strconv.Itoa(r.welcome.Rank),
			"GORUN_SIZE=" + strconv.Itoa(len(plan.World.Hosts)),
			"GORUN_LOCAL_RANK=" + strconv.Itoa(local),
			fmt.Sprintf("%s=%d:%s", control.AgentVariable, r.id, a.listener.Addr()),
		}
		r.env = lastWins(defaults, r.env, own, foreign, plan.RankEnv[r.welcome.Rank])
	}
	return nil
}

func discover(call *control.Discover) (*control.Discovered, error) {
	inventory, err := msgpack.Marshal(devices.Discover(context.Background(), environment(call.Env)))
	return &control.Discovered{Inventory: inventory}, err
}
