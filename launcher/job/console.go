package job

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"golang.org/x/term"

	"github.com/gorun-mpi/gorun/internal/control"
	"github.com/gorun-mpi/gorun/launcher/output"
)

// console is gorun's own two streams.
type console struct {
	stdout, stderr *output.Printer
}

const ownSource = -1

func newConsole(failed func(error)) *console {
	c := &console{stdout: output.NewPrinter(os.Stdout, failed)}
	out, outErr := os.Stdout.Stat()
	err, errErr := os.Stderr.Stat()
	if outErr == nil && errErr == nil && os.SameFile(out, err) {
		c.stderr = c.stdout // or a line of one could land inside a line of the other
	} else {
		c.stderr = output.NewPrinter(os.Stderr, failed)
	}
	return c
}

// say prints a message of gorun's own. Lines after the first are indented, unless the second already is.
func (c *console) say(text string) {
	const prefix = "gorun: "
	text = strings.TrimRight(text, "\n")
	if _, rest, _ := strings.Cut(text, "\n"); !strings.HasPrefix(rest, " ") && !strings.HasPrefix(rest, "\t") {
		text = strings.ReplaceAll(text, "\n", "\n"+strings.Repeat(" ", len(prefix)))
	}
	c.stderr.Print(output.Chunk{Source: ownSource, Bytes: []byte(prefix + text + "\n")})
}

// flush waits for what has been said. After ctx ends it waits only a moment, since no one may be reading.
func (c *console) flush(ctx context.Context) {
	said, done := context.WithCancel(context.Background())
	c.stderr.Print(output.Chunk{Source: ownSource, Printed: done})
	context.AfterFunc(ctx, func() { time.AfterFunc(time.Second, done) })
	<-said.Done()
}

func (j *job) print(p *process, call control.Message, written *control.Output) {
	chunk := output.Chunk{
		Source: 2 * p.id, Bytes: written.Bytes, Last: written.Last,
		Printed: func() { p.answer(call, &control.OK{}) },
	}
	if j.TagOutput && p.world.number == 0 {
		chunk.Tag = fmt.Sprintf("[%d] ", p.rank)
	} else if j.TagOutput {
		chunk.Tag = fmt.Sprintf("[%d.%d] ", p.world.number, p.rank)
	}
	if written.Stderr {
		chunk.Source++
		j.stderr.Print(chunk)
	} else {
		j.stdout.Print(chunk)
	}
}

// forwardInput copies gorun's input to one rank, no faster than that reads it.
func (j *job) forwardInput() {
	if j.Stdin == NoRank {
		return
	}
	var agent *control.Conn
	j.locked(func() { agent = j.processes[j.Stdin].host.conn })
	signal.Ignore(syscall.SIGTTIN) // so a job in the background gets EIO, and is not suspended
	buffer := make([]byte, 256<<10)
	for {
		n, err := os.Stdin.Read(buffer)
		if errors.Is(err, syscall.EIO) && isTerminal(os.Stdin) {
			time.Sleep(time.Second / 4) // nothing announces the return to the foreground
			continue
		}
		if agent.Call(&control.Input{Bytes: buffer[:n]}) != nil || n == 0 {
			return
		}
	}
}

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }
