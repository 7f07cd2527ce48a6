package engine

import (
	"errors"
	"fmt"

	"github.com/gorun-mpi/gorun/transport"
)

// The causes of failure that the engine itself finds.
var (
	ErrTruncated    = errors.New("message truncated")
	ErrRankFailed   = errors.New("a rank has failed")
	ErrRankFinished = errors.New("that rank has finished")
	ErrRequestUsed  = errors.New("the request was already completed, or never started")
	ErrClosed       = errors.New("closed")

	errSpoiled   = errors.New("the sender could not read its buffer")
	errMalformed = errors.New("it sent a frame that makes no sense")
)

// TruncatedError is a message that was longer than its receive's buffer.
type TruncatedError struct {
	Sent, Room int // bytes
	Width      int // of an element, if the caller knows it
}

func (t *TruncatedError) Error() string {
	if t.Width > 1 && t.Sent%t.Width == 0 {
		return fmt.Sprintf("%v: %d elements (%d bytes) were sent, and the buffer holds %d (%d bytes)",
			ErrTruncated, t.Sent/t.Width, t.Sent, t.Room/t.Width, t.Room)
	}
	return fmt.Sprintf("%v: %d bytes were sent, and the buffer holds %d", ErrTruncated, t.Sent, t.Room)
}

func (t *TruncatedError) Unwrap() error { return ErrTruncated }

// FailedError is a peer that has died or cannot be reached.
type FailedError struct {
	Peer  transport.Peer
	Cause error
}

func (f *FailedError) Error() string { return fmt.Sprintf("rank %d is lost: %v", f.Peer, f.Cause) }

func (f *FailedError) Unwrap() []error { return []error{ErrRankFailed, f.Cause} }
