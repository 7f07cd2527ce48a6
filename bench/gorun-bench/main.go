// Command gorun-bench times message passing through the public Go API, and checks every result.
//
//	gorun -np N gorun-bench [flags] CASE[:BYTES]...   prints "case ranks bytes microseconds" for each
//	gorun -np N gorun-bench [flags] sweep             checks a cluster: every link, then common calls
//
// With no arguments it only starts and ends. bench/c does the same work through the C interface.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gorun-mpi/gorun/runtime/mpi"
)

// A bench is one rank's part in a series of measurements.
type bench struct {
	ctx        context.Context
	comm       *mpi.Comm
	rank, size int
	options
}

type options struct {
	buffers string
	batch   time.Duration
}

// A gauge measures one case. Its figure counts on rank 0.
type gauge func(b *bench, bytes int) (float64, error)

type request struct {
	name  string
	bytes int
	gauge gauge
}

const maxBytes = 1 << 36

func main() {
	mpi.Main(func(ctx context.Context, c *mpi.Comm) error {
		if len(os.Args) == 1 {
			return nil
		}
		return run(ctx, c, os.Args[1:], os.Stdout)
	})
}

func run(ctx context.Context, c *mpi.Comm, arguments []string, output io.Writer) error {
	if c.Rank() != 0 {
		output = io.Discard
	}
	b := &bench{ctx: ctx, comm: c, rank: c.Rank(), size: c.Size()}
	requests, err := b.parse(arguments)
	switch {
	case errors.Is(err, flag.ErrHelp):
		_, err = fmt.Fprintln(output, usage())
		return err
	case err != nil && b.rank == 0:
		return fmt.Errorf("%w\n%s", err, usage())
	case err != nil:
		return nil // every rank has the same complaint
	}
	for _, r := range requests {
		if r.name == "sweep" {
			err = b.sweep(output)
		} else {
			err = b.report(output, r)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", r.name, err)
		}
	}
	return nil
}

func (b *bench) report(output io.Writer, r request) error {
	figure, err := r.gauge(b, r.bytes)
	if err == nil {
		_, err = fmt.Fprintf(output, "%s %d %d %.4f\n", r.name, b.size, r.bytes, figure)
	}
	return err
}

func gauges(buffers string) map[string]gauge {
	all := map[string]gauge{}
	for name, p := range patterns {
		if buffers == "values" {
			p.step = valueSteps[name]
		}
		if p.step != nil {
			all[name] = p.measure
		}
	}
	if buffers == "slices" {
		maps.Copy(all, map[string]gauge{
			"heat": heat, "samplesort": sampleSort,
			"memory": memory, "idle": idle, "allocations": allocations, "connections": connections,
		})
	}
	return all
}

func (b *bench) parse(arguments []string) ([]request, error) {
	flags := flag.NewFlagSet("gorun-bench", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.StringVar(&b.buffers, "buffers", "slices", "")
	seconds := flags.Float64("batch", 0.04, "")
	switch err := flags.Parse(arguments); {
	case err != nil:
		return nil, err
	case !slices.Contains([]string{"slices", "alloc", "values"}, b.buffers):
		return nil, fmt.Errorf("--buffers is %q, not slices, alloc or values", b.buffers)
	case !(*seconds >= 0 && *seconds <= 60):
		return nil, errors.New("--batch must be from 0 to 60 seconds")
	case b.size < 2 && flags.NArg() > 0:
		return nil, errors.New("measuring needs at least two ranks")
	}
	b.batch = time.Duration(*seconds * float64(time.Second))

	var requests []request
	known := gauges(b.buffers)
	for _, argument := range flags.Args() {
		name, length, given := strings.Cut(argument, ":")
		bytes, err := strconv.Atoi(length)
		if given && (err != nil || bytes < 0 || bytes > maxBytes) {
			return nil, fmt.Errorf("%s: the size must be a number of bytes, up to %d", argument, maxBytes)
		}
		if known[name] == nil && argument != "sweep" {
			return nil, fmt.Errorf("%s: no such case with --buffers %s", argument, b.buffers)
		}
		requests = append(requests, request{name, max(bytes&^7, 8), known[name]})
	}
	return requests, nil
}

func usage() string {
	return `usage: gorun -np N gorun-bench [--buffers slices|alloc|values] [--batch SECONDS] sweep | CASE[:BYTES]...
cases: ` + strings.Join(slices.Sorted(maps.Keys(gauges("slices"))), " ")
}
