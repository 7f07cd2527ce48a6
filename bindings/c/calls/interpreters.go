package calls

import (
	"bytes"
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

// CommLocalRank returns this process's number among the communicator's ranks on its host.
func CommLocalRank(c *Comm) (int, error) { return c.core.LocalRank(), nil }
