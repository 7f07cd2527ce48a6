package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"syscall"
	"time"

	"github.com/gorun-mpi/gorun/runtime/bootstrap"
	"github.com/gorun-mpi/gorun/runtime/core"
	"github.com/gorun-mpi/gorun/runtime/engine"
	"github.com/gorun-mpi/gorun/transport"
)

// rank is one process of the test program, which runs the scene that its arguments name.
type rank struct {
	*core.Comm
	rt   *core.Runtime
	job  bootstrap.Job
	args []string
}

var scenes = map[string]func(r rank) error{
	"ring":    ring,
	"die":     die,
	"survive": survive,
	"spawn":   spawn,
	"spawned": spawned,

	"killed-at-work": public(killedAtWork),
	"disagree":       public(disagree),
	"forget":         public(forget),
	"idle":           public(idle),
	"flood":          public(flood),
	"backlog":        public(backlog),
	"overlap":        public(overlap),
	"sums":           public(sums),
	"latecomer":      public(latecomer),

	"child": func(r rank) error { return errors.Join(runChild(), ring(r)) },
	"rejoin": func(rank) error {
		_, err := bootstrap.Join()
		return err
	},
	"notice": func(r rank) error {
		r.job.Notice(fmt.Sprintf("warning: slow\nsays rank %d", r.Rank()))
		return nil
	},
	"litter": func(r rank) error { return r.send(r.next()) },
	"stuck":  func(r rank) error { return r.wait(context.Background(), r.next()) },
	"patient": func(r rank) error { // all wait for longer than it takes to find a deadlock, but with a deadline
		ctx, cancel := context.WithTimeout(context.Background(), 3*time.Second)
		defer cancel()
		_ = r.wait(ctx, core.AnySource)
		return nil
	},
	"straggler": func(r rank) error {
		fmt.Println("ready")
		if r.Rank() == 2 {
			time.Sleep(time.Hour)
		}
		return r.wait(context.Background(), 2)
	},
}

func ranksMain() {
	if os.Getenv("CHILD_FIRST") != "" {
		os.Unsetenv("CHILD_FIRST")
		check(runChild())
	}
	job, err := bootstrap.Join()
	check(err)
	rt, err := core.Open(job, core.Options{Threaded: os.Getenv("THREADED") != ""})
	check(err)
	if err = scenes[os.Args[1]](rank{rt.World(), rt, job, os.Args[2:]}); err == nil {
		err = rt.Close()
	}
	if err != nil {
		rt.AbortFor(err)
		os.Exit(1)
	}
}

func check(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func (r rank) next() int { return (r.Rank() + 1) % r.Size() }

func (r rank) send(to int) error {
	return r.Send(context.Background(), engine.Buffer{Bytes: []byte{byte(r.Rank())}}, to, 7, engine.Standard)
}

func (r rank) wait(ctx context.Context, from int) error {
	got := []byte{0}
	status, err := r.Recv(ctx, engine.Buffer{Bytes: got}, from, 7)
	if err == nil && got[0] != byte(status.Source) {
		return fmt.Errorf("got %d from rank %d", got[0], status.Source)
	}
	return err
}

func ring(r rank) error {
	if err := errors.Join(r.send(r.next()), r.wait(context.Background(), (r.Rank()+r.Size()-1)%r.Size())); err != nil {
		return err
	}
	fmt.Printf("rank %d of %d on %s\n", r.Rank(), r.Size(), r.job.Info().HostName)
	return nil
}

func runChild() error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	said, err := exec.Command(self, "ring").CombinedOutput()
	fmt.Printf("child: %s", said)
	return err
}

// die ends rank 1 in the way that the arguments say, while the others wait for it.
func die(r rank) error {
	if r.Rank() != 1 && r.args[0] != "abort-all" {
		return r.wait(context.Background(), 1)
	}
	code, _ := strconv.Atoi(r.args[len(r.args)-1])
	switch r.args[0] {
	case "abort", "abort-all":
		r.rt.Abort(code, "out of cheese")
		code = 9
	case "kill":
		_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
	case "panic":
		panic("out of cheese")
	}
	os.Exit(code)
	return nil
}

// survive has rank 0 report on each other rank. The last one dies, or waits to be killed.
func survive(r rank) error {
	switch {
	case r.Rank() == r.Size()-1 && len(r.args) == 0:
		os.Exit(3)
	case r.Rank() == r.Size()-1:
		check(os.WriteFile(r.args[0], nil, 0o600))
		time.Sleep(time.Hour)
	case r.Rank() > 0:
		return r.send(0)
	}
	for from := 1; from < r.Size(); from++ {
		fmt.Printf("from %d: %v\n", from, r.wait(context.Background(), from))
	}
	return nil
}

func spawn(r rank) error {
	count, _ := strconv.Atoi(r.args[0])
	request := bootstrap.SpawnRequest{Greeting: []byte("hello"), Programs: []bootstrap.SpawnProgram{{Args: r.args[1:], Ranks: count}}}
	first, size, err := r.job.Spawn(context.Background(), request)
	if err != nil {
		fmt.Println("spawn failed:", err)
		return nil
	}
	fmt.Printf("spawned %d from %d in a universe of %d\n", size, first, r.job.Info().Universe)
	for id := first; id < first+size; id++ {
		if _, err := r.rt.Engine().Recv(context.Background(), transport.Peer(id), engine.Envelope{Context: greetings, Source: int32(id - first)}, engine.Buffer{}); err != nil {
			return err
		}
	}
	fmt.Println("heard from all")
	return nil
}

const greetings = 1 << 40

func spawned(r rank) error {
	info := r.job.Info()
	fmt.Printf("%s to %d of %d on %s\n", info.Greeting, info.Rank, info.Size, info.HostName)
	if len(r.args) > 0 {
		time.Sleep(200 * time.Millisecond)
		os.Exit(5)
	}
	return r.rt.Engine().Send(context.Background(), 0, engine.Envelope{Context: greetings, Source: int32(info.Rank)}, engine.Buffer{}, engine.Synchronous)
}
