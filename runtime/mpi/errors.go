package mpi

import "github.com/gorun-mpi/gorun/runtime/core"

// Error is what every failed call returns. Its fields are the operation Op, the caller's Rank,
// the Peer or root (NoRank if there is none), the Tag (negative if there is none) and the cause Err.
type Error = core.Error

// Causes, for errors.Is. A call that was cancelled has its context's error instead.
var (
	ErrRank         = core.ErrRank         // a peer or root that the communicator does not have
	ErrTag          = core.ErrTag          // a tag below 0 or above MaxTag
	ErrLength       = core.ErrLength       // buffers or messages whose lengths do not fit together
	ErrType         = core.ErrType         // an element type with pointers
	ErrTruncated    = core.ErrTruncated    // a message longer than its receive's buffer
	ErrClosed       = core.ErrClosed       // the communicator, or this rank's part in the job, is closed
	ErrRequestUsed  = core.ErrRequestUsed  // a Request whose result has already been returned
	ErrRankFailed   = core.ErrRankFailed   // a rank that the call needs has died
	ErrRankFinished = core.ErrRankFinished // a rank that the call needs has returned from its function
)
