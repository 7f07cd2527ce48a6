package remote

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"
)

// exitPatience is how long a carrier may take to end once its input has.
const exitPatience = 2 * time.Second

// process is a running ssh, srun or qrsh.
type process struct {
	command *exec.Cmd
	input   io.WriteCloser
	output  *os.File
	stderr  tail

	ended chan struct{}
	err   error // set before ended closes
}

func startProcess(command *exec.Cmd) (*process, error) {
	p := &process{command: command, ended: make(chan struct{})}
	output, childOutput, err := os.Pipe() // unlike StdoutPipe, it can be read after Wait
	if err != nil {
		return nil, err
	}
	defer childOutput.Close()
	p.output, command.Stdout, command.Stderr = output, childOutput, &p.stderr
	// Away from the terminal, it neither gets the user's Ctrl-C nor stops to ask for a password.
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	command.WaitDelay = 100 * time.Millisecond // ssh's ControlPersist keeps stderr open
	if p.input, err = command.StdinPipe(); err == nil {
		err = command.Start()
	}
	if err != nil {
		output.Close()
		return nil, err
	}
	go func() {
		p.err = command.Wait()
		close(p.ended)
	}()
	return p, nil
}

// hangUp ends reads and writes. The other end takes it as the order to stop.
func (p *process) hangUp() {
	p.input.Close()
	_ = p.output.SetReadDeadline(time.Now()) // it fails only once the pipe is closed
}

// Close ends the process, and returns why it failed if it did so by itself.
func (p *process) Close() error {
	p.hangUp()
	defer p.output.Close()
	select {
	case <-p.ended:
	case <-time.After(exitPatience):
		_ = syscall.Kill(-p.command.Process.Pid, syscall.SIGKILL) // it may just have ended
		<-p.ended
		return nil
	}
	if p.err == nil || errors.Is(p.err, exec.ErrWaitDelay) {
		return nil
	}
	if words := p.stderr.lastWords(); words != "" {
		return errors.New(words)
	}
	return p.err
}

// tail keeps the end of what is written to it.
type tail struct {
	mutex sync.Mutex
	text  []byte
}

func (t *tail) Write(more []byte) (int, error) {
	const kept = 4096
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.text = append(t.text, more...)
	t.text = t.text[max(0, len(t.text)-kept):]
	return len(more), nil
}

// lastWords is the last line, but for srun's remark on a task's exit, which follows the cause.
func (t *tail) lastWords() string {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	last := ""
	for _, line := range slices.Backward(strings.Split(string(t.text), "\n")) {
		if line = strings.TrimSpace(line); line != "" {
			last = line
			if !strings.Contains(line, "task 0: Exited") {
				break
			}
		}
	}
	return last
}
