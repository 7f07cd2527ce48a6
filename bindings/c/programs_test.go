package c

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gorun-mpi/gorun/bindings/c/ctest"
	"github.com/gorun-mpi/gorun/internal/testenv"
)

var long = flag.Bool("long", false, "also run the tests that need minutes or gigabytes")

func TestPrograms(t *testing.T) {
	forEach(t, abis, func(t *testing.T, abi abi) {
		for _, name := range []string{"p2p", "collectives", "errors", "threads", "process", "datatypes", "communicators", "spawn"} {
			t.Run(name, func(t *testing.T) {
				gorun(t, "-np", "3", abi.compile(t, testdata(name+".c"), "-pthread")).ok()
			})
		}
	})
}

func TestCrossingsUnderTheCollector(t *testing.T) {
	t.Parallel()
	c := command(t, ctest.Compile(t, testdata("crossings.c"), "-pthread"))
	c.Env = append(c.Env, "GOGC=1", "GODEBUG=gccheckmark=1,clobberfree=1")
	run(t, c).ok()
}

func TestSpawningWithoutLauncher(t *testing.T) {
	t.Parallel()
	alone := command(t, ctest.Compile(t, testdata("spawn.c")))
	alone.Env = append(alone.Env, "PATH=/nowhere") // the library finds its own gorun
	run(t, alone).ok()
}

func TestLargeCounts(t *testing.T) {
	if !*long {
		t.Skip("it needs 5 GB; run with -long")
	}
	gorun(t, "-np", "2", ctest.Compile(t, testdata("large.c"))).ok()
}

func TestSurvivingAFailure(t *testing.T) {
	forEach(t, map[string]abi{"standard": abis["standard"], "openmpi5": abis["openmpi5"], "mpich": abis["mpich"]},
		func(t *testing.T, abi abi) {
			gorun(t, "-np", "4", "--on-failure", "continue", abi.compile(t, testdata("survive.c"))).prints("ok\n")
		})
}

func TestEndings(t *testing.T) {
	t.Parallel()
	program := ctest.Compile(t, testdata("endings.c"), "-g")
	end := func(way string) outcome { return gorun(t, "-np", "2", "--on-deadlock", "abort", program, way) }
	end("early").ends(1).says("MPI_Barrier was called before MPI_Init")
	end("late").ends(1).says("MPI_Barrier was called after MPI_Finalize")
	end("abort").ends(5).says("rank 1", "MPI_Abort with code 5").prints("last words")
	end("exit").ends(1).says("rank 1").prints("last words")
	end("truncate").ends(1).says("MPI_Sendrecv", "16 bytes were sent, and the buffer holds 8")
	end("mismatch").ends(1).says("Barrier", "Bcast")
	end("deadlock").says("deadlock", "MPI_Waitall for Recv(from 1, tag 7) at endings.c:8", "MPI_Ssend for Send(to 0, tag 8) at endings.c:6")
	end("crash").ends(128+11).says("rank 1", "SIGSEGV")
}

func TestTraceNamesCalls(t *testing.T) {
	t.Parallel()
	trace := filepath.Join(t.TempDir(), "trace.json")
	gorun(t, "-np", "2", "--trace", trace, ctest.Compile(t, testdata("p2p.c"))).ok()
	text, err := os.ReadFile(trace)
	for _, call := range []string{"MPI_Rsend", "MPI_Recv", "MPI_Barrier", "MPI_Waitall"} {
		if !strings.Contains(string(text), call+`"`) {
			t.Errorf("the trace lacks %s (%v)", call, err)
		}
	}
}

func TestWithoutLauncher(t *testing.T) {
	t.Parallel()
	hello := ctest.Compile(t, testdata("hello.c"))
	run(t, command(t, hello)).ok().prints("1 ranks")
	run(t, command(t, "sh", "-c", `ulimit -v 500000; exec "$0"`, hello)).ends(1).says("ulimit -v")
}

// TestBuildSystems uses an installation, which must work wherever it is put.
func TestBuildSystems(t *testing.T) {
	forEach(t, map[string]string{
		"mpicxx":     `mpicxx -Wall -Werror -x c++ -o hello "$0/hello.c"`,
		"pkg-config": `cc -o hello "$0/hello.c" $(PKG_CONFIG_PATH=$PWD/moved/lib/pkgconfig pkg-config --cflags --libs gorun)`,
		"cmake":      `cmake -S "$0" -B . -DMPI_HOME="$PWD/moved" && make`,
	}, func(t *testing.T, build string) {
		if tool := filepath.Base(t.Name()); tool != "mpicxx" {
			testenv.Program(t, tool)
		}
		script := `make -C "$1" --assume-old=all install PREFIX="$PWD/first"; mv first moved; PATH=$PWD/moved/bin:$PATH
			` + build + `; ldd hello; gorun -np 2 ./hello`
		run(t, command(t, "sh", "-ec", script, testdata(""), ctest.Root())).ok().prints("moved/lib", "the standard ABI: 2 ranks")
	})
}
