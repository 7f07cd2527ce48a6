package engine

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gorun-mpi/gorun/transport"
)

// silentEndpoint never has work, and sleeps until it is closed.
type silentEndpoint struct {
	transport.Endpoint
	closed chan struct{}
	slept  atomic.Bool
}

func (*silentEndpoint) Poll() bool     { return false }
func (*silentEndpoint) Arm() bool      { return true }
func (s *silentEndpoint) Sleep()       { s.slept.Store(true); <-s.closed }
func (s *silentEndpoint) Close() error { close(s.closed); return nil }

func startSilently(t *testing.T) (*Engine, *silentEndpoint) {
	e, _ := recordedEngine()
	endpoint := &silentEndpoint{closed: make(chan struct{})}
	e.Start([]transport.Endpoint{endpoint})
	t.Cleanup(func() { e.Close() })
	return e, endpoint
}

func eventually(t *testing.T, what string, reached func() bool) {
	t.Helper()
	for start := time.Now(); !reached(); time.Sleep(time.Millisecond) {
		if time.Since(start) > 20*time.Second {
			t.Fatal("gave up waiting until", what)
		}
	}
}

func TestAPeekAtAnySourceReportsADeath(t *testing.T) {
	e, _ := startSilently(t)
	e.Interrupt(0, ErrRankFailed)
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
	defer cancel()
	if _, err := e.Peek(ctx, AnyPeer, Envelope{Source: AnySource}); !errors.Is(err, ErrRankFailed) {
		t.Fatalf("got %v", err)
	}
}

// A call may read a frame from a socket before the Sleep on that socket has noticed it.
func TestWorkThatACallLeavesBehindWakesTheBackground(t *testing.T) {
	e, endpoint := startSilently(t)
	send := e.Isend(1, Envelope{}, Buffer{Bytes: make([]byte, 2000)}, Standard)
	eventually(t, "the background sleeps", endpoint.slept.Load)
	e.lock()
	e.Deliver(1, frameAccept.header(send.id, 1, 2000), nil)
	e.unlock()
	eventually(t, "the message has left", func() bool {
		e.lock()
		defer e.unlock()
		return e.requests.pending(send.id) == nil
	})
}

func TestAnInterruptedWaitRunsTheErrandsOfItsTask(t *testing.T) {
	e, _ := startSilently(t)
	interrupted := errors.New("interrupted")
	e.SetLookout(func() Look { return Look{Err: interrupted} })
	task := e.Go(func(ctx context.Context) error {
		<-ctx.Done()
		e.Errand(func() {})
		return context.Cause(ctx)
	})
	result := make(chan error, 1)
	go func() {
		_, err := task.Wait(HostContext)
		result <- err
	}()
	eventually(t, "the wait returns", func() bool { return len(result) > 0 })
	if err := <-result; !errors.Is(err, interrupted) {
		t.Fatalf("got %v", err)
	}
}

func TestCloseEndsATaskThatHasNotBegun(t *testing.T) {
	e, _ := startSilently(t)
	task := e.Soon(func(context.Context) error { return ErrClosed }) // as it would, had it begun
	e.Close()
	eventually(t, "the task has ended", func() bool {
		_, finished, _ := task.Peek()
		return finished
	})
	if _, err := task.Wait(t.Context()); !errors.Is(err, ErrClosed) {
		t.Fatalf("got %v", err)
	}
}
