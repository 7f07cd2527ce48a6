package testbed

import (
	"strings"

	"github.com/gorun-mpi/gorun/internal/testenv"
)

// StartSlurm makes the hosts a Slurm cluster with four CPUs on each. Later commands, such as
// salloc, sbatch and srun, use it.
func (b *Bed) StartSlurm() {
	b.t.Helper()
	for _, program := range []string{"munged", "slurmctld", "slurmd", "srun"} {
		testenv.Program(b.t, program)
	}
	b.env = append(b.env, "SLURM_CONF=/mnt/.bed/slurm/slurm.conf")
	b.Hosts[0].Sh(script("slurm"), b.Names(""))
	b.everywhere(script("slurmd"))
	b.Hosts[0].Sh("slurmctld -i")
	b.Await("Slurm's nodes", func() bool {
		states, _ := run(b.Hosts[0].Command("sinfo", "--noheader", "--Node", "--format=%t"))
		return strings.Count(states+"\n", "idle\n") == len(b.Hosts)
	})
}

// StartGridEngine makes the hosts a Grid Engine cell with four slots on each, which the parallel
// environment "mpi" deals out in turn. Later commands, such as `qsub -sync y -pe mpi 6`, use it.
func (b *Bed) StartGridEngine() {
	b.t.Helper()
	testenv.Program(b.t, "/usr/lib/gridengine/sge_qmaster")
	testenv.Program(b.t, "/usr/lib/gridengine/sge_execd")
	testenv.Program(b.t, "qrsh")
	b.env = append(b.env, "SGE_ROOT=/mnt/.bed/sge", "SGE_CELL=default", "SGE_QMASTER_PORT=6444", "SGE_EXECD_PORT=6445")
	b.Hosts[0].Sh(script("gridengine"), b.Names(""))
	b.everywhere("/usr/lib/gridengine/sge_execd >/dev/null 2>&1")
	b.Await("Grid Engine's hosts", func() bool {
		unknown, err := run(b.Hosts[0].Command("qstat", "-f", "-qs", "u"))
		return err == nil && !strings.Contains(unknown, "all.q")
	})
}
