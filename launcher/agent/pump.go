package agent

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"syscall"
	"time"

	"github.com/gorun-mpi/gorun/internal/control"
)

const (
	chunkSize = 32 << 10

	// A stream has at most this many chunks unprinted. Then its pipe fills, and the rank waits.
	chunksInFlight = 2

	// holdTime is how long an unfinished line, such as a prompt, waits for its end.
	holdTime = 50 * time.Millisecond
)

// openOutput returns the end that a rank writes to, and starts to pass on what comes out of the other.
func (a *agent) openOutput(r *rank, stderr bool) (theirs *os.File, err error) {
	var ours *os.File
	if r.plan.Terminal && !stderr {
		ours, theirs = openTerminal() // C and Python hold back whatever does not go to one
	}
	if ours == nil {
		if ours, theirs, err = os.Pipe(); err != nil {
			return nil, err
		}
	}
	a.pumps.Go(func() {
		defer ours.Close()
		a.pump(ours, control.Output{Process: r.id, Stderr: stderr})
	})
	return theirs, nil
}

// pump sends a stream to gorun in chunks that end with a line wherever they can.
func (a *agent) pump(stream *os.File, chunk control.Output) {
	defer context.AfterFunc(a.swept, func() { _ = stream.SetReadDeadline(time.Now()) })()
	buffer := make([]byte, chunkSize)
	var held int
	var due time.Time // when what is held must go
	var inFlight []control.Pending
	var midLine bool

	for !chunk.Last {
		n, overdue, err := a.read(stream, buffer[held:], due)
		held += n
		chunk.Last = err != nil
		cut := bytes.LastIndexByte(buffer[:held], '\n') + 1
		if chunk.Last || cut == 0 && (overdue || held == len(buffer)) {
			cut = held
		}
		if cut > 0 || chunk.Last && midLine {
			chunk.Bytes, midLine = buffer[:cut], cut > 0 && buffer[cut-1] != '\n'
			inFlight = append(inFlight, a.gorun.Ask(&chunk))
			held, due = copy(buffer, buffer[cut:held]), time.Time{}
		}
		for len(inFlight) == chunksInFlight || chunk.Last && len(inFlight) > 0 {
			_, _ = control.Await[control.OK](context.Background(), inFlight[0]) // without gorun the agent is ending
			inFlight = inFlight[1:]
		}
		if held > 0 && due.IsZero() {
			due = time.Now().Add(holdTime)
		}
	}
}

// read waits for bytes until they are due. Once the host is swept an empty stream has ended, even
// if some process outside the job still holds it open.
func (a *agent) read(stream *os.File, buffer []byte, due time.Time) (n int, overdue bool, err error) {
	_ = stream.SetReadDeadline(due)
	swept := a.swept.Err() != nil
	if !swept {
		if n, err = stream.Read(buffer); !errors.Is(err, os.ErrDeadlineExceeded) {
			return n, false, err
		}
	}
	// A deadline that has passed hides bytes that are waiting.
	raw, err := stream.SyscallConn()
	if err != nil {
		return 0, true, err
	}
	_ = raw.Control(func(fd uintptr) { n, err = syscall.Read(int(fd), buffer) })
	switch {
	case n > 0:
		return n, true, nil
	case errors.Is(err, syscall.EAGAIN) && !swept:
		return 0, true, nil
	}
	return 0, true, io.EOF
}
