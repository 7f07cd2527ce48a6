package job

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/gorun-mpi/gorun/internal/control"
	"github.com/gorun-mpi/gorun/internal/hosts"
	"github.com/gorun-mpi/gorun/launcher/reaper"
	"github.com/gorun-mpi/gorun/launcher/remote"
)

// AgentFlag makes gorun an agent.
const AgentFlag = "--agent"

// host is one machine, and the line to its agent once the job has needed it.
type host struct {
	hosts.Host
	number int

	conn        *control.Conn // nil until its agent has started
	close       func() error  // ends the agent, and says why it had died if it had
	lost        bool
	released    bool          // gorun has hung up on purpose
	clockOffset time.Duration // how far its clock is ahead of gorun's
}

// connect starts a host's agent, unless it has one. Only the holder of j.launching calls it.
func (j *job) connect(h *host) error {
	var lost bool
	j.locked(func() { lost = h.lost })
	if lost {
		return fmt.Errorf("%s has been lost", h.Name)
	} else if h.conn != nil {
		return nil
	}
	stream, err := j.startAgent(h)
	if err != nil {
		return err
	}
	conn := control.NewConn(stream)
	j.locked(func() { h.conn, h.close = conn, sync.OnceValue(stream.Close) })
	go j.listen(h)
	if h.Local {
		return nil
	}
	conn.Ask(&control.Ping{KeepAlive: true})
	go conn.KeepAlive(func() { j.lose(h, fmt.Sprintf("it has been silent for %v", control.SilenceLimit)) })
	if j.TraceFile != "" {
		return j.compareClocks(h)
	}
	return nil
}

func (j *job) startAgent(h *host) (io.ReadWriteCloser, error) {
	if !h.Local {
		return remote.Start(j.ctx, h.Name, remote.Options{Scheduler: j.Hosts.Scheduler, SSH: j.SSH}, AgentFlag)
	}
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	agent := &localAgent{command: exec.Command(self, AgentFlag)}
	agent.command.Stderr = os.Stderr
	agent.command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // whatever kills gorun's group must spare it
	if j.Adopted != 0 {
		agent.command.ExtraFiles = []*os.File{os.NewFile(control.AdoptedLine, "line"), os.NewFile(control.AdoptedMemory, "memory")}
		defer agent.command.ExtraFiles[0].Close()
	}
	var inErr, outErr error
	agent.WriteCloser, inErr = agent.command.StdinPipe()
	agent.Reader, outErr = agent.command.StdoutPipe()
	if err := errors.Join(inErr, outErr, agent.command.Start()); err != nil {
		return nil, fmt.Errorf("cannot start gorun's agent: %w", err)
	}
	return agent, nil
}

// localAgent is the stream to an agent that is gorun's own child.
type localAgent struct {
	io.Reader
	io.WriteCloser
	command *exec.Cmd
}

func (a *localAgent) Close() error {
	a.WriteCloser.Close()
	defer time.AfterFunc(2*time.Second, func() { _ = a.command.Process.Kill() }).Stop()
	return a.command.Wait()
}

// compareClocks believes the quickest of some round trips, which errs by half its length at most.
func (j *job) compareClocks(h *host) error {
	quickest := time.Duration(math.MaxInt64)
	for range 16 {
		sent := time.Now()
		pong, err := control.Await[control.Pong](j.ctx, h.conn.Ask(&control.Ping{}))
		if err != nil {
			return j.blame(h, err)
		}
		if trip := time.Since(sent); trip < quickest {
			quickest = trip
			j.locked(func() { h.clockOffset = time.Unix(0, pong.Clock).Sub(sent.Add(trip / 2)) })
		}
	}
	return nil
}

// blame says on which host a call failed, and why its agent died if that is the reason.
func (j *job) blame(h *host, err error) error {
	if errors.Is(err, control.ErrClosed) {
		return fmt.Errorf("lost %s: %s", h.Name, h.lastWords())
	}
	return fmt.Errorf("on %s: %w", h.Name, err)
}

func (h *host) lastWords() string {
	if err := h.close(); err != nil {
		return "its agent ended: " + err.Error()
	}
	return "its agent ended"
}

func (j *job) listen(h *host) {
	for {
		message, err := h.conn.Receive()
		if err != nil {
			j.lose(h, h.lastWords())
			return
		}
		j.locked(func() { j.handle(h, message) })
	}
}

// lose gives up on a host and its ranks.
func (j *job) lose(h *host, why string) {
	j.locked(func() {
		if !h.lost && !h.released {
			h.lost = true
			j.hostLost(h, why)
		}
	})
	h.conn.Close()
	_ = h.close() // the job has been told why
}

// reachable returns the hosts whose agents are running.
func (j *job) reachable() (reachable []*host) {
	for _, h := range j.hosts {
		if h.conn != nil && !h.lost {
			reachable = append(reachable, h)
		}
	}
	return reachable
}

func (j *job) tellRanks(body any) {
	for _, h := range j.reachable() {
		h.conn.Send(control.Message{Process: control.EveryRank, Body: body})
	}
}

// finishHosts waits for the last output, and for each agent to have cleared its host.
func (j *job) finishHosts() {
	var finishing sync.WaitGroup
	var localAgentDied bool
	j.locked(func() {
		for _, h := range j.hosts {
			if h.conn == nil {
				continue
			}
			finish := h.conn.Ask(&control.Finish{})
			finishing.Go(func() {
				if _, err := control.Await[control.OK](j.abandoned, finish); errors.Is(err, control.ErrClosed) {
					j.lose(h, h.lastWords())
				}
				j.locked(func() { h.released = true })
				if h.close() != nil && h.Local {
					j.locked(func() { localAgentDied = true })
				}
			})
		}
	})
	finishing.Wait()
	if localAgentDied {
		reaper.KillDescendants()
	}
}

// eachHost calls f for all hosts at once, and returns the error of the first that fails.
func eachHost(ctx context.Context, hosts []*host, f func(h *host) error) error {
	const atOnce = 128 // each may be an ssh, with its key exchange
	group, failed := errgroup.WithContext(ctx)
	group.SetLimit(atOnce)
	for _, h := range hosts {
		group.Go(func() error {
			if err := failed.Err(); err != nil {
				return err
			}
			return f(h)
		})
	}
	return group.Wait()
}
