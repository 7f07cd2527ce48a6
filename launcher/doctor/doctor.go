// Package doctor is `gorun doctor`, which examines each host and then measures the links between
// them. It is not part of the public API.
package doctor

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/gorun-mpi/gorun/internal/control"
	"github.com/gorun-mpi/gorun/internal/hosts"
	"github.com/gorun-mpi/gorun/internal/settings"
	"github.com/gorun-mpi/gorun/launcher/job"
	"github.com/gorun-mpi/gorun/launcher/options"
	"github.com/gorun-mpi/gorun/launcher/placement"
	"github.com/gorun-mpi/gorun/launcher/remote"
	"github.com/gorun-mpi/gorun/runtime/mpi"
)

const usage = `Usage: gorun doctor [FLAGS]

Shows what each host offers to a job, and measures latency and bandwidth. The flags are a job's:
-H, --hostfile, --ssh, -x, --transport, --iface, --ports, --encrypt and -v.
The status is 1 if a host cannot be reached or the measurement fails.
`

// The doctor's own parts, which it starts on the hosts.
const (
	examineFlag = "--examine"
	measureFlag = "--measure"
)

// patience bounds each part. An OpenCL driver alone may take a minute to fail.
const patience = 5 * time.Minute

// Main runs `gorun doctor` with the arguments after that word, and returns the exit status.
func Main(args []string) int {
	switch {
	case slices.Equal(args, []string{examineFlag}):
		return complain(serve())
	case slices.Equal(args, []string{measureFlag}):
		mpi.Main(measure)
		return 0
	}
	// Each agent names its own file in GORUN_COMMAND, and that is this very build.
	rank := []string{"/bin/sh", "-c", `exec "$GORUN_COMMAND" doctor ` + measureFlag}
	command, err := options.Parse(slices.Concat(args, rank))
	if command.Help {
		fmt.Print(usage)
		return 0
	}
	spec := command.Spec
	if err == nil && (len(spec.Programs) != 1 || !slices.Equal(spec.Programs[0].Args, rank) || command.DryRun) {
		err = errors.New("doctor runs no program; `gorun doctor --help` lists its flags")
	}
	if err != nil {
		complain(err)
		return 2
	}

	reached := examineAll(spec)
	status := min(1, len(spec.Hosts.Hosts)-len(reached))
	if len(reached) == 0 {
		return status
	}
	for i := range reached {
		reached[i].Slots, reached[i].MaxSlots = ranksPerHost, 0
	}
	spec.Hosts.Hosts, spec.Policy = reached, placement.Policy{}
	spec.Programs = []job.Program{{Args: rank, Dir: "/", Env: spec.Programs[0].Env}}
	spec.Stdin, spec.Timeout = job.NoRank, cmp.Or(spec.Timeout, patience)
	return max(status, min(1, job.Run(spec)))
}

func complain(err error) (status int) {
	if err == nil {
		return 0
	}
	fmt.Fprintln(os.Stderr, "gorun:", err)
	return 1
}

// request gives an examination the surroundings that a rank would have.
type request struct {
	Settings settings.Settings
	Env      []string
}

// examineAll prints a report for each host, and returns those that gave one.
func examineAll(spec job.Spec) (reached []hosts.Host) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	wanted := request{spec.Settings, control.Forwarded(spec.Programs[0].Env)}
	list := spec.Hosts.Hosts
	reports, errs := make([]report, len(list)), make([]error, len(list))
	var group errgroup.Group
	group.SetLimit(64)
	for i, host := range list {
		group.Go(func() error {
			if host.Local {
				reports[i] = examine(ctx, wanted)
			} else {
				reports[i], errs[i] = ask(ctx, host.Name, remote.Options{Scheduler: spec.Hosts.Scheduler, SSH: spec.SSH}, wanted)
			}
			return nil
		})
	}
	_ = group.Wait() // one host's failure must not hide the others, so each keeps its own
	if ctx.Err() != nil {
		return nil
	}
	for i, host := range list {
		if errs[i] != nil {
			reports[i] = report{{"unreachable", []string{errs[i].Error()}}}
		} else {
			reached = append(reached, host)
		}
		fmt.Printf("%s\n%s\n", host.Name, reports[i])
	}
	return reached
}

func ask(ctx context.Context, host string, carrier remote.Options, wanted request) (found report, err error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	line, err := remote.Start(ctx, host, carrier, "doctor", examineFlag)
	if err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, func() { line.Close() })()
	err = cmp.Or(json.NewEncoder(line).Encode(wanted), json.NewDecoder(line).Decode(&found))
	if lastWords := line.Close(); err != nil {
		return nil, cmp.Or(ctx.Err(), lastWords, err)
	}
	return found, nil
}

func serve() error {
	line, err := remote.Accept()
	if err != nil {
		return err
	}
	var wanted request
	if err := json.NewDecoder(line).Decode(&wanted); err != nil {
		return err
	}
	return json.NewEncoder(line).Encode(examine(context.Background(), wanted))
}
