package calls

import (
	"context"
	"errors"
	"math"

	"github.com/gorun-mpi/gorun/runtime/core"
)

// CommRevoke fails every rank's calls on a communicator, except those of this file.
func CommRevoke(c *Comm) error { return c.core.Revoke() }

// CommIsRevoked reports whether the news of a CommRevoke has come.
func CommIsRevoked(c *Comm) (bool, error) { return c.core.Revoked(), nil }

// CommGetFailed returns the ranks that are known to have failed, in the order of the news.
func CommGetFailed(c *Comm) (*Group, error) { return c.partnersAt(c.core.Failed()) }

// CommAckFailed acknowledges the first failures, up to a limit, and counts all that are acknowledged.
func CommAckFailed(c *Comm, limit int) (acknowledged int, err error) {
	return c.core.Acknowledge(NotNegative(&err, limit, "num_to_ack")), err
}

// CommFailureAck acknowledges all known failures.
func CommFailureAck(c *Comm) error {
	c.core.Acknowledge(math.MaxInt)
	return nil
}

// CommFailureGetAcked returns the ranks whose failure is acknowledged.
func CommFailureGetAcked(c *Comm) (*Group, error) {
	acknowledged := c.core.Acknowledge(0)
	return c.partnersAt(c.core.Failed()[:acknowledged])
}

func (c *Comm) partnersAt(ranks []int) (*Group, error) {
	if c.isInter() {
		return newGroup(c.core.RemoteGroup().Include(ranks))
	}
	return newGroup(c.core.Group().Include(ranks))
}

// CommAgree gives every survivor the bitwise and of their flags.
func CommAgree(c *Comm, flag Ints) (err error) {
	if NotNull(&err, int(flag.Address), "flag"); err != nil {
		return err
	}
	return c.beginAgree(flag)(host)
}

// CommIagree starts a CommAgree.
func CommIagree(c *Comm, flag Ints) (_ *Request, err error) {
	if NotNull(&err, int(flag.Address), "flag"); err != nil {
		return nil, err
	}
	return c.startedCollective(c.core.Go(c.beginAgree(flag))), nil
}

func (c *Comm) beginAgree(flag Ints) func(context.Context) error {
	rest := c.core.BeginAgree(uint32(flag.At(0)))
	return func(ctx context.Context) error {
		agreed, err := rest(ctx)
		if err == nil || errors.Is(err, core.ErrRankFailed) {
			flag.Set(0, int(int32(agreed)))
		}
		return err
	}
}

// CommShrink makes a communicator of the survivors.
func CommShrink(c *Comm) (*Comm, error) { return c.offspring(c.core.Shrink(host)) }

// CommIshrink starts a CommShrink. The handle is stored when the request completes.
func CommIshrink(c *Comm, shrunk CommArray) (_ *Request, err error) {
	if NotNull(&err, int(shrunk.Address), "newcomm"); err != nil {
		return nil, err
	}
	var survivors *Comm
	rest := c.core.BeginShrink()
	r := c.startedCollective(c.core.Go(func(ctx context.Context) (err error) {
		survivors, err = c.offspring(rest(ctx))
		return err
	}))
	r.finish = func(*Request) { shrunk.Set(0, survivors) }
	return r, nil
}
