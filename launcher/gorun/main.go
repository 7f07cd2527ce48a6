// Command gorun runs a program as the ranks of a message-passing job. `gorun --help` lists its flags.
package main

import (
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"strconv"
	"strings"

	"github.com/gorun-mpi/gorun/launcher/agent"
	"github.com/gorun-mpi/gorun/launcher/doctor"
	"github.com/gorun-mpi/gorun/launcher/job"
	"github.com/gorun-mpi/gorun/launcher/options"
	"github.com/gorun-mpi/gorun/launcher/remote"
)

const statusUsage = 2

func main() { os.Exit(run(os.Args[1:])) }

func run(args []string) int {
	if len(args) == 0 {
		fmt.Fprint(os.Stderr, options.Help())
		return statusUsage
	}
	switch args[0] {
	case job.AgentFlag:
		return report(serveAsAgent(), 1)
	case "--adopt":
		spec, err := options.Adoption()
		if err != nil {
			return report(err, statusUsage)
		}
		return job.Run(spec)
	case "doctor":
		return doctor.Main(args[1:])
	case "status":
		return report(showStatus(args[1:]), 1)
	case "help":
		return show(options.Help())
	case "version":
		return show(version())
	case "manual":
		return show(options.Manual())
	case "completion":
		script, err := options.Completion(args[len(args)-1])
		return max(show(script), report(err, statusUsage))
	}
	return runJob(args)
}

func runJob(args []string) int {
	command, err := options.Parse(args)
	for _, warning := range command.Warnings {
		fmt.Fprintln(os.Stderr, "gorun: warning:", warning)
	}
	switch {
	case err != nil:
		return report(err, statusUsage)
	case command.Help:
		return show(options.Help())
	case command.Version:
		return show(version())
	case command.DryRun:
		return report(job.DryRun(command.Spec, os.Stdout), 1)
	}
	return job.Run(command.Spec)
}

func serveAsAgent() error {
	stream, err := remote.Accept()
	if err != nil {
		return err
	}
	return agent.Serve(stream)
}

func showStatus(args []string) error {
	var pids []int
	for _, arg := range args {
		pid, err := strconv.Atoi(arg)
		if err != nil {
			return fmt.Errorf("%q is not a process id; `gorun status [PID...]` shows what the ranks of your running jobs are doing", arg)
		}
		pids = append(pids, pid)
	}
	return job.Status(pids, os.Stdout)
}

const release = "0.1.0"

// version adds the module's own version, which names the commit, if the build recorded one.
func version() string {
	name := release
	if info, ok := debug.ReadBuildInfo(); ok && strings.HasPrefix(info.Main.Version, "v") {
		name += " (" + info.Main.Version + ")"
	}
	return fmt.Sprintf("gorun %s, built with %s for %s/%s\n", name, runtime.Version(), runtime.GOOS, runtime.GOARCH)
}

func show(text string) int {
	_, err := fmt.Print(text)
	return report(err, 1)
}

// report prints an error and returns status, or returns 0 if there is none.
func report(err error, status int) int {
	if err == nil {
		return 0
	}
	fmt.Fprintln(os.Stderr, "gorun:", err)
	return status
}
