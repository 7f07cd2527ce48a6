package clustertest

import (
	"strings"
	"testing"

	"github.com/gorun-mpi/gorun/internal/testbed"
	"github.com/gorun-mpi/gorun/internal/testenv"
)

// roundTrip is a job script that sends random bytes through a rank on another host than its own.
const roundTrip = `head -c 3000000 /dev/urandom >noise
	for host in a b c; do [ $host = "$(hostname)" ] || other=$host; done
	gorun -H $other:1 cat <noise | cmp - noise
`

// broodOfSix is what brood prints in an allocation of two slots on each of three hosts.
const broodOfSix = "parent a\nchild a\nchild b\nchild b\nchild c\nchild c\n"

// The beds of Slurm and Grid Engine have no sshd, so only the scheduler can have started a rank.

func TestSlurm(t *testing.T) {
	t.Parallel()
	bed, a, b, _ := newBed(t, testbed.Options{NoSSH: true})
	b.Hide(testbed.Bin + "/gorun")
	bed.StartSlurm()
	start(t, a.UserCommand("salloc", "-N3", "--ntasks-per-node=2", "--cpus-per-task=2", "gorun", "probe")).ends(0).prints(sixRanks)
	start(t, a.Command("salloc", "-N3", "gorun", "probe", "fail")).ends(1).says("failing on purpose")
	start(t, a.Command("salloc", "-N3", "sh", "-ec", roundTrip)).ends(0)

	batch := "gorun sh -c 'echo $GORUN_RANK $SLURMD_NODENAME' >ranks"
	start(t, a.Command("sbatch", "-N3", "--ntasks-per-node=2", "--wrap", batch+"; touch done")).ends(0)
	bed.Await("the batch job", func() bool { return a.Command("test", "-e", "done").Run() == nil })
	start(t, a.Command("cat", "ranks")).ends(0).prints(sixRanks)

	bed.Build("launcher/clustertest/testdata/brood")
	start(t, a.Command("salloc", "-N3", "--ntasks-per-node=2", "gorun", "-np", "1", "brood")).ends(0).prints(broodOfSix)
	start(t, a.Command("sbatch", "-N3", "--ntasks-per-node=2", "--wrap", "brood >ranks; touch spawned")).ends(0)
	bed.Await("the batch job", func() bool { return a.Command("test", "-e", "spawned").Run() == nil })
	start(t, a.Command("cat", "ranks")).ends(0).prints(broodOfSix)
	bed.AwaitGone("gorun")
}

func TestSrunWithoutGorun(t *testing.T) {
	t.Parallel()
	bed, a, _, _ := newBed(t, testbed.Options{NoSSH: true})
	bed.StartSlurm()
	start(t, a.UserCommand("srun", "--mpi=pmi2", "-N3", "--ntasks-per-node=2", "probe")).ends(0).prints(sixRanks)
	start(t, a.Command("srun", "--mpi=pmi2", "-N2", "--ntasks-per-node=2", "--distribution=cyclic", "probe")).ends(0).prints("0 a\n1 b\n2 a\n3 b\n")
	start(t, a.Command("srun", "--mpi=pmi2", "-N1", "-n3", "probe"), "GORUN_TRANSPORT=shm").ends(0).prints("0 a\n1 a\n2 a\n")
	start(t, a.Command("srun", "--mpi=pmi2", "-N2", "probe", "fail")).ends(anyFailure).says("failing on purpose")
	start(t, a.Command("srun", "--mpi=none", "-N2", "probe")).ends(anyFailure).says("--mpi=pmi2")
}

func TestMPICHLauncher(t *testing.T) {
	t.Parallel()
	mpiexec := testenv.Program(t, "mpiexec.mpich")
	bed, a, _, _ := newBed(t, testbed.Options{})
	start(t, a.Command(mpiexec, "-hosts", bed.Names(":2"), "-n", "6", "probe")).ends(0).prints(sixRanks)
	start(t, a.Command(mpiexec, "-n", "1", "probe", ":", "-n", "2", "sh", "-c", "probe; true"), "GORUN_TRANSPORT=shm").
		ends(0).prints("0 a\n1 a\n2 a\n")
	start(t, a.Command(mpiexec, "-n", "2", "probe", "fail")).ends(anyFailure)
	start(t, a.Command(mpiexec, "-n", "2", "probe"), "GORUN_PORTS=many").ends(anyFailure)
	bed.AwaitGone("probe")
}

func TestGridEngine(t *testing.T) {
	t.Parallel()
	bed, a, b, _ := newBed(t, testbed.Options{NoSSH: true})
	bed.StartGridEngine()
	b.Sh(`cp bin/gorun /run/other; echo >>/run/other; mount --bind /run/other bin/gorun`) // so that it is sent either way
	submit := a.Command("sh", "-c", "qsub -V -cwd -sync y -pe mpi 6 -j y -o said || { cat said; false; }")
	submit.Stdin = strings.NewReader("set -e; gorun probe >ranks\n" + roundTrip)
	start(t, submit).ends(0)
	start(t, a.Command("cut", "-d ", "-f2", "ranks")).ends(0).prints("a\na\nb\nb\nc\nc\n")
	bed.AwaitGone("gorun")
}

func TestPBSNodeFile(t *testing.T) {
	t.Parallel()
	bed, a, _, _ := newBed(t, testbed.Options{})
	bed.Build("launcher/clustertest/testdata/brood")
	a.Sh(`printf '%s\n' a a b b >nodes; printf '%s\n' c c a a b b >more`)
	start(t, a.Command("brood"), "PBS_NODEFILE=/mnt/more").ends(0).prints(broodOfSix)
	start(t, a.Command("gorun", "--map-by", "node", "probe"), "PBS_NODEFILE=/mnt/nodes").ends(0).prints("0 a\n1 b\n2 a\n3 b\n")
}
