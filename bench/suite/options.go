package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/spf13/pflag"
)

type options struct {
	effort                             effort
	rounds                             int
	batch, timeout                     time.Duration
	ranks                              []int
	cases                              []string
	out, prefix, peersFolder           string
	publish, noRun, noPlots, noInstall bool
	parts                              []part
	merges                             bool // the run is partial, and adds to the results in out
}

// An effort says how much the suite does.
type effort int

var efforts = []string{"smoke", "usual", "full"}

func pick[T any](e effort, smoke, usual, full T) T { return []T{smoke, usual, full}[e] }

func parse(arguments []string, help io.Writer) (o options, err error) {
	flags := pflag.NewFlagSet("suite", pflag.ContinueOnError)
	effortName := flags.String("effort", "usual", "smoke (only shows that all runs), usual (minutes) or full (hours)")
	flags.IntVar(&o.rounds, "rounds", 0, "turns for each entrant (default: by part and effort)")
	flags.DurationVar(&o.batch, "batch", 0, "length of a timed batch (default: by part and effort)")
	flags.DurationVar(&o.timeout, "timeout", 0, "longest that one job may take (default: by effort)")
	flags.IntSliceVar(&o.ranks, "ranks", nil, "only these of a part's rank counts")
	flags.StringSliceVar(&o.cases, "cases", nil, "only these cases, each NAME or NAME:BYTES")
	flags.StringVar(&o.out, "out", "build/bench", "folder for the results, to which a partial run adds")
	flags.StringVar(&o.prefix, "prefix", "", "an installation of gorun to measure (default: make this tree)")
	flags.StringVar(&o.peersFolder, "peers", "", "folder in which to install the peers (default ~/.cache/mpi-peers)")
	flags.BoolVar(&o.publish, "publish", false, "put the results in docs/performance.md and docs/plots")
	flags.BoolVar(&o.noRun, "no-run", false, "measure nothing, and report what is in --out")
	flags.BoolVar(&o.noPlots, "no-plots", false, "draw no plots")
	flags.BoolVar(&o.noInstall, "no-install", false, "use only the peers that are installed")
	flags.SortFlags = false
	flags.SetOutput(help)
	flags.Usage = func() {
		fmt.Fprintf(help, "usage: go run ./bench/suite [flags] [PART...]\n\n%s\nThe parts, all by default:\n", flags.FlagUsages())
		for _, p := range parts {
			fmt.Fprintf(help, "  %-12s %s\n", p.name, p.about)
		}
	}
	err = flags.Parse(arguments)
	o.effort = effort(slices.Index(efforts, *effortName))
	o.merges = o.noRun || flags.NArg() > 0 || o.ranks != nil || o.cases != nil
	switch {
	case err != nil:
		return o, err
	case o.effort < 0:
		return o, fmt.Errorf("--effort is %q, not smoke, usual or full", *effortName)
	case o.rounds < 0 || o.batch < 0 || o.timeout < 0:
		return o, errors.New("--rounds, --batch and --timeout cannot be negative")
	case o.publish && o.noPlots:
		return o, errors.New("--publish needs the plots")
	}
	for _, name := range flags.Args() {
		if partIndex(name) < 0 {
			return o, fmt.Errorf("there is no part %q; --help lists them", name)
		}
	}
	o.parts = slices.DeleteFunc(slices.Clone(parts), func(p part) bool {
		return flags.NArg() > 0 && !slices.Contains(flags.Args(), p.name)
	})
	return o, o.locateFolders()
}

func (o *options) locateFolders() (err error) {
	if o.peersFolder == "" {
		cache, err := os.UserCacheDir()
		if err != nil {
			return err
		}
		o.peersFolder = filepath.Join(cache, "mpi-peers")
	}
	if o.peersFolder, err = filepath.Abs(o.peersFolder); err == nil {
		o.out, err = filepath.Abs(o.out)
	}
	return err
}
