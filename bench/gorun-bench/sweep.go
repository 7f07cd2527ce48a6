package main

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/gorun-mpi/gorun/runtime/mpi/value"
)

var (
	sweepCases = []string{"pingpong", "halo", "bcast", "allreduce", "allgather", "alltoall"}
	sweepSizes = []int{8, 1 << 10, 64 << 10, 1 << 20, 16 << 20}
)

// sweepMemory bounds one buffer, so that a sweep is safe at any number of ranks.
const sweepMemory = 64 << 20

// sweep shows a slow link or host first, and then what common calls cost on the whole job.
func (b *bench) sweep(output io.Writer) error {
	if err := b.sweepLinks(output); err != nil {
		return err
	}
	fmt.Fprintf(output, "\n%-22s", fmt.Sprintf("µs on %d ranks", b.size))
	for _, bytes := range sweepSizes {
		fmt.Fprintf(output, "%12s", fmt.Sprint(bytes, " B"))
	}
	known := gauges(b.buffers)
	for _, name := range sweepCases {
		if known[name] == nil {
			continue
		}
		fmt.Fprintf(output, "\n%-22s", name)
		for _, bytes := range sweepSizes {
			if bytes*patterns[name].out.among(b.size) > sweepMemory {
				break
			}
			figure, err := known[name](b, bytes)
			if err != nil {
				return fmt.Errorf("%s:%d: %w", name, bytes, err)
			}
			fmt.Fprintf(output, "%12.2f", figure)
		}
	}
	_, err := fmt.Fprintln(output, "\n\nEvery result was right.")
	return err
}

// sweepLinks times rank 0 with the first rank of each other host, and with a rank of its own.
func (b *bench) sweepLinks(output io.Writer) error {
	type place struct {
		Host  string
		First bool
	}
	host, err := os.Hostname()
	if err != nil {
		return err
	}
	places, err := value.Allgather(b.ctx, b.comm, place{host, b.comm.LocalRank() == 0})
	if err != nil {
		return err
	}
	fmt.Fprintf(output, "%-34s%12s%12s\n", "from rank 0 on "+host+" to", "µs at 8 B", "MB/s")
	for peer := 1; peer < b.size; peer++ {
		if peer > 1 && !places[peer].First {
			continue
		}
		latency, bandwidth, err := b.link(peer)
		if err != nil {
			return fmt.Errorf("ranks 0 and %d: %w", peer, err)
		}
		fmt.Fprintf(output, "%-34s%12.2f%12.0f\n", fmt.Sprintf("rank %d on %s", peer, places[peer].Host), latency, bandwidth)
	}
	return nil
}

func (b *bench) link(peer int) (microseconds, megabytesPerSecond float64, err error) {
	const long = 4 << 20
	color := -1
	if b.rank == 0 || b.rank == peer {
		color = 0
	}
	comm, err := b.comm.Split(b.ctx, color, b.rank)
	if comm == nil {
		return 0, 0, err
	}
	defer func() { err = errors.Join(err, comm.Close()) }()
	pair := &bench{ctx: b.ctx, comm: comm, rank: comm.Rank(), size: 2, options: b.options}
	pingpong := gauges(b.buffers)["pingpong"]
	if microseconds, err = pingpong(pair, 8); err != nil {
		return 0, 0, err
	}
	transfer, err := pingpong(pair, long)
	return microseconds, long / transfer, err
}
