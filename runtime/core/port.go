package core

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"strings"

	"github.com/gorun-mpi/gorun/runtime/engine"
	"github.com/gorun-mpi/gorun/transport"
)

// portFormat names a job, a process and a context.
const portFormat = "gorun:%x:%d:%x"

// The tags on a port's context.
const (
	connectTag = iota
	acceptTag
)

// OpenPort returns a new name by which other groups of this job can reach this process's Accept.
// A port holds no resources.
func (rt *Runtime) OpenPort() string {
	return fmt.Sprintf(portFormat, rt.jobName(), rt.id, rt.self.nextContext(portLineage))
}

func (rt *Runtime) jobName() string {
	digest := sha256.Sum256(append([]byte("port"), rt.info.Secret[:]...))
	return string(digest[:8])
}

func (rt *Runtime) parsePort(port string) (owner transport.Peer, context uint64, err error) {
	var job string
	if _, err := fmt.Sscanf(port, portFormat, &job, &owner, &context); err != nil || owner < 0 {
		return 0, 0, fmt.Errorf("%q is not the name of a port", port)
	}
	if job != rt.jobName() {
		return 0, 0, fmt.Errorf("%s belongs to another job, and ports work only within one", port)
	}
	_, err = rt.hostOf(owner)
	return owner, context, err
}

// Accept joins c to the next group that connects to a port which the root has opened.
func (c *Comm) Accept(ctx context.Context, root int, port string) (*Comm, error) {
	return c.meet(ctx, "Accept", root, ErrPort, func(ours []byte) (theirs introduction, err error) {
		owner, context, err := c.rt.parsePort(port)
		if err != nil {
			return theirs, err
		}
		if owner != c.rt.id {
			return theirs, fmt.Errorf("%s was opened by another process", port)
		}
		if theirs, err = c.rt.hear(ctx, engine.AnyPeer, engine.Envelope{Context: context, Source: AnySource, Tag: connectTag}); err != nil {
			return theirs, err
		}
		return theirs, c.rt.engine.Send(ctx, theirs.Leader, engine.Envelope{Context: context, Tag: acceptTag}, plain(ours), engine.Standard)
	})
}

// Connect joins c to the group that accepts on a port. Only the root's port matters.
func (c *Comm) Connect(ctx context.Context, root int, port string) (*Comm, error) {
	return c.meet(ctx, "Connect", root, ErrPort, func(ours []byte) (introduction, error) {
		owner, context, err := c.rt.parsePort(port)
		if err != nil {
			return introduction{}, err
		}
		sent := engine.Envelope{Context: context, Source: int32(c.rt.id), Tag: connectTag}
		return c.rt.swap(ctx, owner, sent, engine.Envelope{Context: context, Tag: acceptTag}, ours)
	})
}

// Join joins this process to the one of the same job that calls Join at the other end of a stream.
// They swap ports, and meet at the one that sorts first.
func (rt *Runtime) Join(ctx context.Context, stream io.ReadWriter) (*Comm, error) {
	const width = 64 // fixed, so that nothing that follows on the stream is read
	ours, padded := rt.OpenPort(), make([]byte, width)
	_, err := fmt.Fprintf(stream, "%-*s", width, ours)
	if err == nil {
		_, err = io.ReadFull(stream, padded)
	}
	theirs := strings.TrimSpace(string(padded))
	if err == nil {
		_, _, err = rt.parsePort(theirs)
	}
	switch {
	case err != nil:
		return nil, rt.self.Fail("Join", NoRank, NoTag, fmt.Errorf("%w: %w", ErrPort, err))
	case ours < theirs:
		return rt.self.Accept(ctx, 0, ours)
	}
	return rt.self.Connect(ctx, 0, theirs)
}
