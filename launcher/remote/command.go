package remote

import (
	_ "embed"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/gorun-mpi/gorun/internal/hosts"
)

//go:embed start.sh
var startScript string

// startCommand returns the words that run start.sh with args.
func startCommand(args ...string) []string {
	var words []string
	for line := range strings.Lines(startScript) {
		if !strings.HasPrefix(line, "#") {
			words = append(words, strings.Fields(line)...)
		}
	}
	return append([]string{"/bin/sh", "-c", strings.Join(words, " "), "gorun"}, args...)
}

// carrier returns the command that runs argv on a host, and carries its standard streams.
func (o Options) carrier(host string, argv []string) *exec.Cmd {
	switch {
	case o.SSH != "": // a command line, as in git's GIT_SSH_COMMAND
		return exec.Command("/bin/sh", "-c", o.SSH+` "$@"`, "--ssh", host, quote(argv))
	case o.Scheduler == hosts.Slurm:
		return srun(host, argv)
	case o.Scheduler == hosts.GridEngine:
		return exec.Command("qrsh", append([]string{"-inherit", "-noshell", host}, argv...)...)
	}
	return exec.Command("ssh", "-T", "-o", "BatchMode=yes", "-o", "ConnectTimeout=10", host, quote(argv))
}

// srun makes a step of one task, which gets all that the job has on the node.
func srun(host string, argv []string) *exec.Cmd {
	command := exec.Command("srun", append([]string{
		"--nodelist=" + host, "--nodes=1", "--ntasks=1", "--whole", "--overlap",
		"--cpu-bind=none", "--mpi=none", "--export=ALL", "--chdir=/", "--quiet",
	}, argv...)...)
	// srun reads these as options. They describe the user's tasks, or would alter the streams.
	misleading := []string{
		"SLURM_CPUS_PER_TASK", "SRUN_CPUS_PER_TASK", "SLURM_GPUS_PER_TASK", "SLURM_TRES_PER_TASK",
		"SLURM_NTASKS_PER_NODE", "SLURM_NTASKS_PER_GPU", "SLURM_DISTRIBUTION", "SLURM_EXACT", "SLURM_EXCLUSIVE",
		"SLURM_LABELIO", "SLURM_UNBUFFEREDIO", "SLURM_STDINMODE", "SLURM_STDOUTMODE", "SLURM_STDERRMODE",
	}
	command.Env = slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(misleading, name)
	})
	return command
}

// quote joins words for the login shell that ssh hands them to.
func quote(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
	}
	return strings.Join(quoted, " ")
}
