package bootstrap

import (
	"bytes"
	"cmp"
	"fmt"
	"net"
	"os"
	"os/exec"
	"sync"
	"syscall"

	"github.com/gorun-mpi/gorun/internal/control"
)

// Command is the gorun that a process without a launcher starts in order to spawn, unless
// GORUN_COMMAND names another.
var Command = "gorun"

// adoption is the line from a lone process to the gorun that it has started.
type adoption struct {
	*agentJob
	wait func() error
}

func beAdopted(info *Info, card []byte) (*adoption, error) {
	ours, theirs, err := socketPair()
	if err != nil {
		return nil, err
	}
	gorun := exec.Command(cmp.Or(os.Getenv("GORUN_COMMAND"), Command), "--adopt")
	gorun.Stdin, gorun.Stdout, gorun.Stderr = bytes.NewReader(info.Secret[:]), os.Stdout, os.Stderr
	gorun.ExtraFiles = []*os.File{control.AdoptedLine - 3: theirs, control.AdoptedMemory - 3: info.Memory}
	gorun.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // Ctrl-C at an R or Python prompt is not for the job
	err = gorun.Start()
	theirs.Close()
	if err != nil {
		ours.Close()
		return nil, fmt.Errorf("spawning needs the gorun command; put it on the PATH or in GORUN_COMMAND: %w", err)
	}

	a := &adoption{wait: sync.OnceValue(gorun.Wait)}
	a.agentJob = newAgentJob(ours, func() {
		_ = a.wait() // gorun has printed why the job failed, and this process was part of it
		os.Exit(ExitStatus(gorun.ProcessState.ExitCode()))
	})
	if _, err = a.join(0); err == nil {
		err = a.Publish(card)
	}
	if err != nil {
		a.Close()
		return nil, fmt.Errorf("%s did not take this process into a job: %w", gorun.Path, err)
	}
	return a, nil
}

// Close waits for the processes that were spawned, so that none outlives this one or loses output.
func (a *adoption) Close() error {
	a.agentJob.Close()
	if err := a.wait(); err != nil {
		return fmt.Errorf("the spawned processes failed: %w", err)
	}
	return nil
}

func socketPair() (ours net.Conn, theirs *os.File, err error) {
	syscall.ForkLock.RLock()
	pair, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err == nil {
		syscall.CloseOnExec(pair[0])
		syscall.CloseOnExec(pair[1])
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, nil, os.NewSyscallError("socketpair", err)
	}
	file, theirs := os.NewFile(uintptr(pair[0]), "line"), os.NewFile(uintptr(pair[1]), "line")
	defer file.Close()
	if ours, err = net.FileConn(file); err != nil {
		theirs.Close()
	}
	return ours, theirs, err
}
