// Command suite runs gorun, Open MPI and MPICH in turns, and writes a table, JSON and plots.
//
//	go run ./bench/suite [flags] [PART...]
//
// docs/performance.md describes the method. It is not part of the public API.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/pflag"
)

// A suite is one run of the command.
type suite struct {
	options
	ctx      context.Context
	progress io.Writer
	source   string // the root of the repository
	work     string // a temporary folder for builds and inputs
	gorun    *library
	peers    []*library
	report   report
	failures int // gorun's own
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if err := run(ctx, os.Args[1:], os.Stdout, os.Stderr); err != nil && !errors.Is(err, pflag.ErrHelp) {
		fmt.Fprintln(os.Stderr, "suite:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, arguments []string, output, progress io.Writer) (err error) {
	s := &suite{ctx: ctx, progress: progress}
	if s.options, err = parse(arguments, progress); err != nil {
		return err
	}
	if s.source, err = s.tool("go", "list", "-m", "-f", "{{.Dir}}", "github.com/gorun-mpi/gorun"); err != nil {
		return fmt.Errorf("the suite runs inside a clone of gorun: %w", err)
	}
	if s.merges {
		if err := s.load(); err != nil {
			return err
		}
	}
	if !s.noRun {
		if err := s.measure(strings.Join(append([]string{"go run ./bench/suite"}, arguments...), " ")); err != nil {
			return err
		}
	}
	if len(s.report.Results) == 0 {
		return fmt.Errorf("there are no results in %s", s.out)
	}
	fmt.Fprintf(output, "%s\n%s\nThe results are in %s.\n", s.report.details(), s.report.summary(), s.out)
	err = errors.Join(s.save(), s.draw())
	if err == nil && s.publish {
		err = s.publishReport()
	}
	if err == nil && s.failures > 0 {
		err = fmt.Errorf("gorun failed in %d jobs", s.failures)
	}
	return err
}

// measure holds every contest, and saves the report after each, so that an interruption loses little.
func (s *suite) measure(command string) (err error) {
	began := time.Now()
	contests := s.plan()
	if len(contests) == 0 {
		return errors.New("--ranks and --cases leave nothing to run; some are only in --effort full")
	}
	if s.work, err = os.MkdirTemp("", "gorun-suite"); err != nil {
		return err
	}
	defer os.RemoveAll(s.work)
	if err := s.prepare(); err != nil {
		return err
	}
	s.report.begin(s.describe(command), contests)
	for i, c := range contests {
		c.hold(func() string {
			return fmt.Sprintf("[%d/%d, %s]", i+1, len(contests), time.Since(began).Round(time.Second))
		})
		if err := errors.Join(s.save(), s.ctx.Err()); err != nil {
			return err
		}
	}
	return nil
}

func (s *suite) say(format string, arguments ...any) {
	fmt.Fprintf(s.progress, format+"\n", arguments...)
}
