package core

import (
	"errors"
	"fmt"
	"strings"

	"github.com/gorun-mpi/gorun/runtime/engine"
)

// The causes that an Error may have.
var (
	ErrRank         = errors.New("no such rank")
	ErrTag          = errors.New("invalid tag")
	ErrLength       = errors.New("wrong length")
	ErrType         = errors.New("invalid element type")
	ErrClosed       = engine.ErrClosed
	ErrTruncated    = engine.ErrTruncated
	ErrRankFailed   = engine.ErrRankFailed
	ErrRankFinished = engine.ErrRankFinished
	ErrRequestUsed  = engine.ErrRequestUsed
)

// Error is a call that failed.
type Error struct {
	Op   string // such as "Recv"
	Rank int    // the caller's, in the communicator
	Peer int    // the other rank or the root; NoRank if the call has none
	Tag  int    // NoTag if the call has none
	Err  error  // the cause
}

// Error gives the rank, the call and the cause.
func (e *Error) Error() string {
	return fmt.Sprintf("rank %d: %s: %v", e.Rank, describeCall(e.Op, e.Peer, e.Tag), e.Err)
}

// Unwrap returns the cause.
func (e *Error) Unwrap() error { return e.Err }

// Fail returns the Error of a call on c, or nil if there is no cause.
func (c *Comm) Fail(op string, peer, tag int, cause error) error {
	if cause == nil {
		return nil
	}
	return &Error{Op: op, Rank: c.rank, Peer: peer, Tag: tag, Err: cause}
}

// describeCall gives such as "Recv(from 1, tag 7)" and "Bcast(root 0)".
func describeCall(op string, peer, tag int) string {
	switch {
	case tag == NoTag && peer == NoRank:
		return op
	case tag == NoTag:
		return fmt.Sprintf("%s(root %d)", op, peer)
	}
	whom, which := fmt.Sprint("from ", peer), fmt.Sprint("tag ", tag)
	if strings.HasSuffix(strings.ToLower(op), "send") {
		return fmt.Sprintf("%s(to %d, %s)", op, peer, which)
	}
	if peer == AnySource {
		whom = "from any rank"
	}
	if tag == AnyTag {
		which = "any tag"
	}
	return fmt.Sprintf("%s(%s, %s)", op, whom, which)
}
