package c

import (
	"math"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/gorun-mpi/gorun/bindings/c/ctest"
	"github.com/gorun-mpi/gorun/internal/testbed"
	"github.com/gorun-mpi/gorun/internal/testenv"
)

// place runs a shell script. There `$GORUN` is the launcher with its hosts, and $0 is testdata.
type place func(t *testing.T, script string, env ...string) outcome

func oneHost(t *testing.T, script string, env ...string) outcome {
	t.Helper()
	c := command(t, "sh", "-ec", script, testdata(""))
	c.Env = append(append(c.Env, "GORUN=gorun"), env...)
	return run(t, c)
}

// across gives each script a folder of its own on a bed's first host.
func across(bed *testbed.Bed, launcher string) place {
	return func(t *testing.T, script string, env ...string) outcome {
		t.Helper()
		c := bed.Hosts[0].Command("sh", "-ec", `cd "$(mktemp -dp .)"; `+script, testdata(""))
		c.Env = append(append(c.Env, "GORUN="+launcher), env...)
		return run(t, c)
	}
}

func newBed(t *testing.T) *testbed.Bed {
	return ctest.NewBed(t, testbed.Options{NoSSH: true})
}

// clients are programs that others have built, for Open MPI or MPICH.
var clients = map[string]func(*testing.T, place){
	"mpi4py-debian":  func(t *testing.T, in place) { mpi4py(t, in, debianPython(t)) },
	"mpi4py-openmpi": func(t *testing.T, in place) { mpi4py(t, in, ctest.Conda(t, "openmpi", "bin/python")) },
	"mpi4py-mpich":   func(t *testing.T, in place) { mpi4py(t, in, ctest.Conda(t, "mpich", "bin/python")) },
	"snow":           snow,
	"hpcc":           hpcc,
	"netpipe":        netpipe,
	"lammps":         lammps,
}

func TestClientsOnOneHost(t *testing.T) {
	forEach(t, clients, func(t *testing.T, client func(*testing.T, place)) { client(t, oneHost) })
}

func TestClientsAcrossHosts(t *testing.T) {
	bed := newBed(t)
	in := across(bed, "gorun --ssh "+testbed.Rsh+" --map-by node -H "+bed.Names(":2"))
	forEach(t, clients, func(t *testing.T, client func(*testing.T, place)) { client(t, in) })
}

func debianPython(t *testing.T) string {
	installed(t, "/usr/lib/python3/dist-packages/mpi4py")
	return "/usr/bin/python3"
}

func installed(t *testing.T, path string) string {
	t.Helper()
	if _, err := os.Stat(path); err != nil {
		testenv.Missing(t, err.Error())
	}
	return path
}

func mpi4py(t *testing.T, in place, python string) {
	python = "PYTHON=" + python
	in(t, `$GORUN -np 3 $PYTHON $0/arrays.py`, python).ok()
	in(t, `$GORUN -np 3 $PYTHON -m mpi4py.futures $0/futures.py`, python).ok()
	in(t, `$GORUN -np 1 $PYTHON $0/futures.py`, python).ok()
	in(t, `$GORUN -np 2 $PYTHON $0/raises.py`, python).ends(1).says("ValueError: bad input", "rank 1")
}

func snowFolder(t *testing.T) string {
	installed(t, "/usr/lib/R/site-library/Rmpi")
	return installed(t, "/usr/lib/R/site-library/snow")
}

func snow(t *testing.T, in place) {
	in(t, `$GORUN -np 3 $SNOW/RMPISNOW --no-echo -f $0/cluster.R`, "SNOW="+snowFolder(t)).ok().prints("2 workers")
	in(t, `$GORUN -np 1 Rscript $0/cluster.R 2`).ok().prints("2 workers")
}

func TestSnowFillsAGridEngineJob(t *testing.T) {
	t.Parallel()
	snowFolder(t)
	bed := newBed(t)
	bed.StartGridEngine()
	across(bed, "gorun")(t, `echo "gorun -np 1 Rscript $0/cluster.R" >job
		qsub -V -cwd -sync y -pe mpi 4 -j y -o said job || failed=1
		cat said; exit $failed`).ok().prints("3 workers on a b c")
}

func TestInsideR(t *testing.T) {
	t.Parallel()
	snowFolder(t)
	oneHost(t, `gorun -np 2 Rscript $0/guest.R`).ok()
	oneHost(t, `gorun -np 2 Rscript $0/signals.R`).ok()
	oneHost(t, `gorun -np 2 Rscript -e 'library(Rmpi); if (mpi.comm.rank(0) == 1) stop("singular fit"); mpi.barrier(0)'`).
		ends(1).says("singular fit", "rank 1")
}

func TestCtrlCEndsPython(t *testing.T) {
	t.Parallel()
	oneHost(t, `gorun -np 2 $PYTHON $0/interrupted.py`, "PYTHON="+debianPython(t)).ok()
}

func hpcc(t *testing.T, in place) {
	testenv.Program(t, "hpcc")
	o := in(t, `sed s/^1000/200/ $INPUT >hpccinf.txt; $GORUN -np 4 hpcc; cat hpccoutf.txt`,
		"INPUT="+installed(t, "/usr/share/doc/hpcc/examples/_hpccinf.txt")).ends(0).
		prints("CommWorldProcs=4", "Success=1", "MPIRandomAccess_Errors=0", "PTRANS_residual=0")
	if strings.Contains(o.stdout, "FAILED") {
		t.Errorf("a check failed:\n%s", o.stdout)
	}
}

func netpipe(t *testing.T, in place) {
	for _, name := range []string{"NPopenmpi", "NPmpich2"} {
		o := in(t, `$GORUN -np 2 $NETPIPE -i -n 3 -u 1000000 2>&1`, "NETPIPE="+testenv.Program(t, name)).ends(0)
		if strings.Count(o.stdout, "Integrity check passed") < 30 || strings.Contains(o.stdout, "failed") {
			t.Errorf("%s:\n%s", name, o.stdout)
		}
	}
}

func lammps(t *testing.T, in place) {
	const melt = " -np 4 lmp -log none -in $0/melt.lammps"
	testenv.Program(t, "lmp")
	testenv.Program(t, "mpirun.openmpi")
	ours := in(t, "$GORUN"+melt).ends(0).prints("on 4 procs")
	theirs := oneHost(t, "mpirun.openmpi --allow-run-as-root --oversubscribe --mca pml ob1 --mca btl self,vader"+melt).ends(0)
	for _, quantity := range []string{"energy", "pressure"} {
		if got, want := ours.number(quantity), theirs.number(quantity); math.Abs(got-want) > 1e-7 {
			t.Errorf("the %s is %v, and %v on Open MPI", quantity, got, want)
		}
	}
}

// number returns the one that follows a word in the output.
func (o outcome) number(word string) float64 {
	o.t.Helper()
	match := regexp.MustCompile(word + ` (-?[\d.]+)`).FindStringSubmatch(o.stdout)
	if match == nil {
		o.t.Fatalf("no %s in\n%s", word, o.stdout)
	}
	value, err := strconv.ParseFloat(match[1], 64)
	if err != nil {
		o.t.Fatal(err)
	}
	return value
}
