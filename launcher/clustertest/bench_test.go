package clustertest

import (
	"fmt"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/gorun-mpi/gorun/internal/testbed"
	"github.com/gorun-mpi/gorun/internal/testenv"
)

// probeInC does what probe does without an argument.
const probeInC = `#include <mpi.h>
#include <stdio.h>
int main(int argc, char **argv) {
	int rank, size, sum, length;
	char host[MPI_MAX_PROCESSOR_NAME];
	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Comm_size(MPI_COMM_WORLD, &size);
	MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
	MPI_Get_processor_name(host, &length);
	printf("%d %s\n", rank, host);
	MPI_Finalize();
	return sum != size * (size - 1) / 2;
}`

// BenchmarkStartOverSSH starts and ends six ranks on three hosts, in turns with Open MPI.
func BenchmarkStartOverSSH(b *testing.B) {
	mpicc, mpirun := testenv.Program(b, "mpicc.openmpi"), testenv.Program(b, "mpirun.openmpi")
	bed, a, _, _ := newBed(b, testbed.Options{})
	a.Sh(`printf %s "$2" >probe.c; "$1" -O2 -o bin/probe-c probe.c`, mpicc, probeInC)
	timed := func(command *exec.Cmd) float64 {
		began := time.Now()
		start(b, command).ends(0).prints(sixRanks)
		return time.Since(began).Seconds()
	}
	var ours, theirs float64
	for b.Loop() {
		ours += timed(a.UserCommand("gorun", "-H", bed.Names(":2"), "probe"))
		// The hosts share this machine's CPUs, which Open MPI cannot know.
		theirs += timed(a.UserCommand(mpirun, "-H", bed.Names(":2"), "--bind-to", "none", "--mca", "mpi_yield_when_idle", "1", testbed.Bin+"/probe-c"))
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(1e3*ours/float64(b.N), "gorun-ms")
	b.ReportMetric(1e3*theirs/float64(b.N), "openmpi-ms")
	b.ReportMetric(theirs/ours, "times-faster")
}

// BenchmarkAllreduceOnLimitedLinks compares an Allreduce of 16 MiB on three hosts with the time
// that the links need for the 2(p-1)/p of it which each host must send.
func BenchmarkAllreduceOnLimitedLinks(b *testing.B) {
	const (
		payloadShare = 1448.0 / 1514 // of an Ethernet frame
		leastBits    = 2 * 2.0 / 3 * (16 << 20) * 8 / payloadShare
	)
	for _, c := range []struct{ megabits, ranksPerHost int }{{250, 1}, {250, 2}, {1000, 1}, {1000, 2}} {
		bitsPerSecond, ranksPerHost := c.megabits*1e6, c.ranksPerHost
		leastSeconds := leastBits / float64(bitsPerSecond)
		b.Run(fmt.Sprintf("Mbit=%d/ranks-per-host=%d", c.megabits, ranksPerHost), func(b *testing.B) {
			bed, a, _, _ := newBed(b, testbed.Options{})
			for _, host := range bed.Hosts {
				host.Limit(bitsPerSecond)
			}
			var total float64
			for b.Loop() {
				job := start(b, a.Command("gorun", "-H", bed.Names(fmt.Sprint(":", ranksPerHost)), "probe", "time")).ends(0)
				seconds, err := strconv.ParseFloat(strings.TrimSpace(job.stdout.String()), 64)
				if err != nil {
					b.Fatal(err)
				}
				total += seconds
			}
			b.ReportMetric(1e9*total/float64(b.N), "ns/op")
			b.ReportMetric(100*(total/float64(b.N)/leastSeconds-1), "%-over-link")
		})
	}
}
