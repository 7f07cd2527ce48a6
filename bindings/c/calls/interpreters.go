package calls

import (
	"bytes"
	"context"
	"errors"
	"time"
	"unsafe"

	"github.com/gorun-mpi/gorun/runtime/engine"
)

var (
	errInterrupted = errors.New("interrupted")
	errTimedOut    = errors.New("timed out")
)

// SetWaitHook gives blocking calls the timeouts and interrupts of Python and R. A call that has to
// sleep keeps calling hook, on its own thread; mpi.h says how hook answers.
func SetWaitHook(hook Address) error {
	var err error
	if NotNull(&err, int(hook), "the hook"); err == nil {
		rt.Engine().SetLookout(func() engine.Look { return ask(hook) })
	}
	return err
}

func ask(hook Address) engine.Look {
	nanoseconds, where := 0, make([]byte, 256)
	interrupted := library.Invoke(hook, &nanoseconds, unsafe.Pointer(&where[0]), len(where)) != 0
	switch {
	case interrupted:
		return engine.Look{Err: errInterrupted}
	case nanoseconds < 0:
		return engine.Look{Err: errTimedOut}
	}
	where, _, _ = bytes.Cut(where, []byte{0})
	return engine.Look{Left: time.Duration(nanoseconds), Where: string(where)}
}

// RecvOrClaim waits for a message of any length. It receives one that fits in room bytes, and returns
// nil. It claims a longer one, as Mprobe would. A small object thus takes one call and not two.
func RecvOrClaim(buffer Address, room, from, tag int, c *Comm, status Status) (*Message, error) {
	message, err := c.core.Probe(host, from, tag)
	if err != nil || message.Size > room {
		return c.claimed(message, status), err
	}
	// Giving up on a claimed message would lose it.
	return nil, status.received(message.Irecv(engine.Buffer{Bytes: buffer.bytes(message.Size)}).Wait(context.Background()))
}

// CommLocalRank returns this process's number among the communicator's ranks on its host.
func CommLocalRank(c *Comm) (int, error) { return c.core.LocalRank(), nil }
