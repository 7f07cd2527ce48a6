package bootstrap

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/gorun-mpi/gorun/internal/control"
)

// agentJob is a rank's line to the gorun agent of its host.
type agentJob struct {
	info   Info
	socket io.Closer
	conn   *control.Conn
	news   news
	inJob  atomic.Bool // joined, and has not left, aborted or closed

	mutex     sync.Mutex
	processes map[int]Process
}

func joinAgent(place string) (Job, error) {
	idText, address, _ := strings.Cut(place, ":")
	id, err := strconv.Atoi(idText)
	if err != nil {
		return nil, fmt.Errorf("%s=%s was not set by gorun", control.AgentVariable, place)
	}
	socket, err := control.Dial(address)
	if err != nil {
		return nil, fmt.Errorf("this program was started by gorun, but cannot reach its agent: %w", err)
	}
	memory, err := control.ReceiveMemory(socket)
	if err != nil {
		socket.Close()
		return nil, fmt.Errorf("gorun's agent, which admits only its own user, hung up: %w", err)
	}

	job := newAgentJob(socket, func() {
		printNotice("the launcher has gone, so this rank ends")
		os.Exit(1)
	})
	job.info.Memory = memory
	welcome, err := job.join(id)
	if err != nil || welcome.Taken {
		job.Close()
		if err != nil {
			return nil, err
		}
		return joinAlone()
	}
	world := welcome.World
	job.info = Info{
		Rank: welcome.Rank, Size: len(world.Hosts), First: world.First, Hosts: world.Hosts,
		HostName: welcome.HostName, LocalRank: welcome.LocalRank, Program: welcome.Program, Universe: world.Universe,
		Crowded: welcome.Crowded, Networked: world.Networked, Secret: world.Secret,
		Memory: memory, Ancestor: welcome.Ancestor, Greeting: world.Greeting, Settings: world.Settings,
	}
	return job, nil
}

// newAgentJob starts to listen to an agent. If that goes while this process is in the job, it calls orphaned.
func newAgentJob(socket io.ReadWriteCloser, orphaned func()) *agentJob {
	j := &agentJob{socket: socket, conn: control.NewConn(socket), processes: map[int]Process{}}
	j.news.answer = func(snapshot *control.Snapshot) { j.conn.Tell(snapshot) }
	go func() {
		for {
			message, err := j.conn.Receive()
			if err != nil {
				break
			}
			j.news.add(message.Body)
		}
		if j.inJob.Load() {
			orphaned()
		}
	}()
	return j
}

func (j *agentJob) join(id int) (*control.Welcome, error) {
	join := &control.Join{Protocol: control.Protocol, Process: id, PID: os.Getpid()}
	welcome, err := control.Await[control.Welcome](context.Background(), j.conn.Ask(join))
	j.inJob.Store(err == nil)
	return welcome, err
}

func (j *agentJob) Info() *Info { return &j.info }

func (j *agentJob) Publish(card []byte) error { return j.askForCards(&control.Publish{Card: card}) }

func (j *agentJob) Lookup(id int) (Process, error) {
	if process, ok := j.known(id); ok {
		return process, nil
	}
	if err := j.askForCards(&control.Lookup{Process: id}); err != nil {
		return Process{}, err
	}
	if process, ok := j.known(id); ok {
		return process, nil
	}
	return Process{}, errUnpublished(id)
}

func (j *agentJob) known(id int) (Process, bool) {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	process, ok := j.processes[id]
	return process, ok
}

func (j *agentJob) askForCards(call any) error {
	answer, err := control.Await[control.Cards](context.Background(), j.conn.Ask(call))
	if err != nil {
		return err
	}
	j.mutex.Lock()
	defer j.mutex.Unlock()
	for _, card := range answer.Cards {
		j.processes[card.Process] = Process{Host: card.Host, HostName: card.HostName, Card: card.Bytes}
	}
	return nil
}

func (j *agentJob) Watch(observer Observer) { j.news.watch(observer) }

func (j *agentJob) Notice(text string) {
	if j.conn.Call(&control.Notice{Text: text}) != nil {
		printNotice(text)
	}
}

func (j *agentJob) Spawn(ctx context.Context, request SpawnRequest) (first, size int, err error) {
	call := &control.Spawn{Greeting: request.Greeting}
	for _, program := range request.Programs {
		if program.Dir, err = filepath.Abs(program.Dir); err != nil {
			return 0, 0, err
		}
		call.Programs = append(call.Programs, control.SpawnProgram(program))
	}
	spawned, err := control.Await[control.Spawned](ctx, j.conn.Ask(call))
	if err != nil {
		return 0, 0, err
	}
	return spawned.First, spawned.Size, nil
}

func (j *agentJob) Trace(part *control.Trace) error { return j.conn.Call(part) }

func (j *agentJob) Leave() error {
	err := j.conn.Call(&control.Leave{})
	j.inJob.Store(false)
	return err
}

func (j *agentJob) Abort(code int, reason string) {
	j.inJob.Store(false)
	if j.conn.Call(&control.Abort{Code: code, Reason: reason}) != nil {
		printNotice(reason)
	}
}

func (j *agentJob) Close() error {
	j.inJob.Store(false)
	j.conn.Close()
	j.info.Memory.Close()
	return j.socket.Close()
}
