// Package options reads gorun's command line, and describes it for help, the manual and shells.
// It is not part of the public API.
package options

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/gorun-mpi/gorun/internal/hosts"
	"github.com/gorun-mpi/gorun/internal/settings"
	"github.com/gorun-mpi/gorun/launcher/job"
	"github.com/gorun-mpi/gorun/launcher/placement"
)

// The grace times when --grace gives none. A failed job should be gone within a second.
const (
	signalGrace  = 3 * time.Second
	failureGrace = 500 * time.Millisecond
)

// Command is what a command line asks for.
type Command struct {
	Spec                  job.Spec
	DryRun, Help, Version bool
	Warnings              []string
}

// parser holds what flags say before it is known what they mean together.
type parser struct {
	Command
	hostfile, mapBy string
	perHost         int
	sharedEnv       []string

	// These are for the program that follows.
	program   job.Program
	hostNames []string
}

// Parse reads the arguments of a job: flags and a program, and after each ":" more of both.
func Parse(args []string) (Command, error) {
	chosen, err := settings.FromEnvironment()
	if err != nil {
		return Command{}, err
	}
	p := &parser{}
	p.Spec = job.Spec{Settings: chosen, SignalGrace: signalGrace, FailureGrace: failureGrace}
	flags := p.flags()
	var hostNames []string // for each program
	for more := true; more; {
		p.program, p.hostNames = job.Program{}, nil
		if args, err = p.readFlags(flags, args); err != nil || p.Help || p.Version {
			return p.Command, err
		}
		p.program.Args, args, more = cutAtColon(args)
		if len(p.program.Args) == 0 || p.program.Args[0] == "" {
			return Command{}, errors.New("no program was given; `gorun --help` shows how")
		}
		if p.program.Dir, err = filepath.Abs(p.program.Dir); err != nil {
			return Command{}, fmt.Errorf("no working folder: %w", err)
		}
		p.Spec.Programs = append(p.Spec.Programs, p.program)
		hostNames = append(hostNames, strings.Join(p.hostNames, ","))
	}
	for i := range p.Spec.Programs {
		p.Spec.Programs[i].Env = slices.Concat(p.sharedEnv, p.Spec.Programs[i].Env)
	}
	if p.Spec.Policy, err = placement.ParsePolicy(p.mapBy, p.perHost); err != nil {
		return Command{}, err
	}
	err = p.findHosts(hostNames)
	return p.Command, err
}

// Adoption is the job of a gorun that a lone process has started in order to spawn.
func Adoption() (job.Spec, error) {
	chosen, err := settings.FromEnvironment()
	if err != nil {
		return job.Spec{}, err
	}
	around, err := hosts.Around(os.Getenv)
	return job.Spec{
		Programs: []job.Program{{Ranks: 1, Host: around.Hosts[0].Name}}, Hosts: around, Settings: chosen, Adopted: os.Getppid(),
		Stdin: job.NoRank, SignalGrace: signalGrace, FailureGrace: failureGrace,
	}, err
}

func cutAtColon(args []string) (before, after []string, found bool) {
	if i := slices.Index(args, ":"); i >= 0 {
		return slices.Clone(args[:i]), args[i+1:], true
	}
	return args, nil, false
}

// findHosts takes a -H before the first program alone as the job's. Otherwise each is its own program's.
func (p *parser) findHosts(hostNames []string) (err error) {
	given := slices.DeleteFunc(slices.Clone(hostNames), func(names string) bool { return names == "" })
	jobWide := len(slices.Compact(slices.Clone(given))) == 1 && hostNames[0] != ""
	if jobWide {
		given = given[:1]
	}
	for i, names := range hostNames {
		if jobWide || names == "" {
			continue
		}
		own, err := hosts.ParseNames(names)
		if err != nil {
			return fmt.Errorf("-H: %w", err)
		} else if len(own) > 1 {
			return fmt.Errorf("-H %s: when programs have hosts of their own, each has one; repeat the program for each host", names)
		}
		p.Spec.Programs[i].Host = own[0].Name
	}
	p.Spec.Hosts, err = hosts.Find(strings.Join(given, ","), p.hostfile, os.Getenv)
	return err
}

// flags is the one table of gorun's flags. A word in backquotes names the value.
func (p *parser) flags() *pflag.FlagSet {
	flags := pflag.NewFlagSet("gorun", pflag.ContinueOnError)
	flags.SortFlags = false
	spec := &p.Spec
	setting := func(name, usage string) {
		option := settings.Options[slices.IndexFunc(settings.Options, func(o settings.Option) bool { return o.Flag == name })]
		flags.Func(name, usage, func(text string) error { return option.Set(&spec.Settings, text) })
	}

	flags.FuncP("np", "n", "run `N` ranks (default: one a slot, or a CPU)", count(1, func(n int) { p.program.Ranks = n }))
	flags.FuncP("host", "H", "use the hosts in `LIST`, such as a,b:4", func(names string) error {
		p.hostNames = append(p.hostNames, names)
		return nonEmpty(names)
	})
	flags.Func("hostfile", "use the hosts in `FILE`", func(path string) error { p.hostfile = path; return nonEmpty(path) })
	flags.Func("ppn", "put `N` ranks on each host", count(1, func(n int) { p.perHost = n }))
	flags.StringVar(&p.mapBy, "map-by", "", "fill hosts, or deal to them in turn: `slot|node`")
	flags.Func("bind-to", "pin ranks to CPUs: `none|core`", p.bindTo)
	flags.Func("gpus-per-rank", "give each rank `N` devices of its own", count(0, func(n int) { p.program.GPUs = &n }))
	flags.FuncP("export", "x", "set or pass on `NAME[=VALUE]` for the ranks", p.export)
	flags.Func("wdir", "run in the folder `DIR`", func(dir string) error { p.program.Dir = dir; return nil })
	flags.Func("stdin", "who reads the input: `RANK|none` (default 0)", func(text string) error {
		if text == "none" {
			spec.Stdin = job.NoRank
			return nil
		}
		return count(0, func(rank int) { spec.Stdin = rank })(text)
	})
	flags.BoolVar(&spec.TagOutput, "tag-output", false, "begin each line with its rank")
	flags.StringVar(&spec.SSH, "ssh", "", "reach other hosts with `COMMAND`")
	setting("transport", "keep to `LIST`, of shm, fabric and tcp")
	setting("iface", "keep to the interfaces `NAME|CIDR`")
	setting("ports", "keep to the TCP ports `LO-HI`")
	setting("encrypt", "use TLS for data: `auto|always|never`")
	flags.Func("timeout", "after `TIME`, show what ranks do and end them", duration(func(d time.Duration) { spec.Timeout = d }))
	flags.Func("grace", "kill ranks `TIME` after a signal (default 3s)", duration(func(d time.Duration) { spec.SignalGrace, spec.FailureGrace = d, d }))
	flags.Func("on-failure", "when a rank dies: `abort|continue`", either("abort", "continue", &spec.Settings.Survive))
	flags.Func("on-deadlock", "when threaded ranks all wait: `report|abort`", either("report", "abort", &spec.AbortOnDeadlock))
	flags.Func("trace", "write a timeline for Perfetto to `FILE`", func(path string) error {
		spec.TraceFile, spec.Settings.Trace = path, true
		return nonEmpty(path)
	})
	flags.BoolVar(&p.DryRun, "dry-run", false, "print where each rank would run")
	flags.BoolVarP(&spec.Settings.Verbose, "verbose", "v", spec.Settings.Verbose, "say where ranks run, and over what")

	flags.BoolVarP(&p.Help, "help", "h", false, "")
	flags.BoolVarP(&p.Version, "version", "V", false, "")
	return flags
}

// export is for the whole job when it comes before the first program, and otherwise for its own.
func (p *parser) export(setting string) error {
	if len(p.Spec.Programs) == 0 {
		return p.addVariable(&p.sharedEnv, setting)
	}
	return p.addVariable(&p.program.Env, setting)
}

func (p *parser) addVariable(env *[]string, setting string) error {
	name, _, hasValue := strings.Cut(setting, "=")
	value, isSet := os.LookupEnv(name)
	switch {
	case name == "":
		return errors.New("want NAME or NAME=VALUE")
	case hasValue:
		*env = append(*env, setting)
	case isSet:
		*env = append(*env, name+"="+value)
	default:
		p.Warnings = append(p.Warnings, fmt.Sprintf("%s is not set, so it is not passed on", name))
	}
	return nil
}

func nonEmpty(text string) error {
	if text == "" {
		return errors.New("it is empty")
	}
	return nil
}

func count(least int, set func(int)) func(string) error {
	return func(text string) error {
		n, err := strconv.Atoi(strings.TrimSpace(text))
		if err != nil || n < least || n > placement.MaxRanks {
			return fmt.Errorf("want a number from %d to %d", least, placement.MaxRanks)
		}
		set(n)
		return nil
	}
}

func either(off, on string, chosen *bool) func(string) error {
	return func(text string) error {
		if text != off && text != on {
			return fmt.Errorf("want %s or %s", off, on)
		}
		*chosen = text == on
		return nil
	}
}

// duration takes a bare number as seconds, as mpirun does.
func duration(set func(time.Duration)) func(string) error {
	return func(text string) error {
		if strings.Trim(text, "0123456789.") == "" {
			text += "s"
		}
		d, err := time.ParseDuration(text)
		if err != nil || d < 0 {
			return errors.New("want a time such as 90s, 10m or 2h")
		}
		set(d)
		return nil
	}
}
