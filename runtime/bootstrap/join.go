package bootstrap

import (
	"fmt"
	"os"
	"strconv"

	"github.com/gorun-mpi/gorun/internal/control"
)

// A rank claims its place as it starts, so that not even a child that it runs before joining can take it.
func init() {
	if os.Getenv(control.AgentVariable)+os.Getenv(pmiVariable) != "" && os.Getenv(control.OwnerVariable) == "" {
		claimLauncher()
	}
}

func claimLauncher() { _ = os.Setenv(control.OwnerVariable, strconv.Itoa(os.Getpid())) }

// Join connects this process to whatever started it. Without a launcher, and in the child of a
// rank, the job is this process alone.
func Join() (Job, error) {
	owner := os.Getenv(control.OwnerVariable)
	isChild := owner != "" && owner != strconv.Itoa(os.Getpid())
	if place := os.Getenv(control.AgentVariable); place != "" && !isChild {
		return joinAgent(place)
	}
	if os.Getenv(pmiVariable) != "" && !isChild {
		claimLauncher()
		return joinPMI()
	}
	if !isChild {
		if err := refuseForeignLauncher(); err != nil {
			return nil, err
		}
	}
	return joinAlone()
}

// ExitStatus turns an abort code into an exit status, which is never that of success.
func ExitStatus(code int) int { return control.ExitStatus(code) }

// refuseForeignLauncher keeps each of n processes from running as rank 0 of 1.
func refuseForeignLauncher() error {
	const useGorun = "start it with gorun"
	for _, launcher := range []struct {
		variable, single string // the variable, and its value in a job of one process
		name, remedy     string
	}{
		{"GORUN_SIZE", "1", "gorun, through something that removed " + control.AgentVariable, "keep that variable"}, // gorun sets the next too
		{"OMPI_COMM_WORLD_SIZE", "1", "Open MPI's mpirun", useGorun},
		{"MV2_COMM_WORLD_SIZE", "1", "MVAPICH's mpirun_rsh", useGorun},
		{"SLURM_STEP_NUM_TASKS", "1", "srun without PMI", "use `srun --mpi=pmi2`, or " + useGorun},
		{"PMI_SIZE", "1", "a PMI launcher that passed no PMI_FD", useGorun},
		{"PMI_PORT", "", "a PMI launcher that passed no PMI_FD", useGorun},
		{"PMIX_RANK", "0", "a PMIx launcher", useGorun},
		{"ALPS_APP_PE", "0", "Cray's aprun", useGorun},
		{"PALS_RANKID", "0", "Cray's PALS mpiexec", useGorun},
	} {
		if value := os.Getenv(launcher.variable); value != "" && value != launcher.single {
			return fmt.Errorf("this program was started by %s (%s=%s), a launcher that it cannot talk to; %s",
				launcher.name, launcher.variable, value, launcher.remedy)
		}
	}
	return nil
}
