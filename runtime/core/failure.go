package core

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/gorun-mpi/gorun/runtime/engine"
	"github.com/gorun-mpi/gorun/transport"
)

// blameDelay is how long a rank that has lost a peer leaves the launcher to report the real cause,
// which is usually the peer's own death.
const blameDelay = 2 * time.Second

// Abort ends the job. The caller then exits.
func (rt *Runtime) Abort(code int, reason string) {
	rt.tracer.flush()
	rt.job.Abort(code, reason)
}

// AbortFor is Abort for an error that a call has returned.
func (rt *Runtime) AbortFor(err error) {
	if errors.Is(err, ErrRankFailed) && !rt.info.Settings.Survive {
		time.Sleep(blameDelay)
	}
	rt.Abort(1, err.Error())
}

// linkBroke ends a job that is not meant to survive a loss, even if no call is there to notice:
// a send may have returned already, and its receiver would wait for ever.
func (rt *Runtime) linkBroke(peer transport.Peer, err error) {
	if rt.info.Settings.Survive {
		rt.lose(peer, err)
		return
	}
	rt.AbortFor(fmt.Errorf("rank %d on %s: %w", rt.id, rt.info.HostName, err))
	os.Exit(1)
}

// lose fails every call that involves a peer.
func (rt *Runtime) lose(peer transport.Peer, err error) {
	rt.engine.Lose(peer, err)
	defer rt.reconsiderAgreements()
	rt.mutex.Lock()
	defer rt.mutex.Unlock()
	if rt.failed[peer] != nil {
		return
	}
	rt.failed[peer] = err
	for _, c := range rt.comms {
		c.learnOfLoss(peer, err)
	}
}

// failureOf returns why a peer is lost, or nil.
func (rt *Runtime) failureOf(peer transport.Peer) error {
	rt.mutex.Lock()
	defer rt.mutex.Unlock()
	return rt.failed[peer]
}

func (c *Comm) learnOfLoss(peer transport.Peer, err error) {
	if slices.Contains(c.peers, peer) || slices.Contains(c.remote, peer) {
		c.recovery.lost = append(c.recovery.lost, peer)
		c.rt.engine.Break(c.context|1, err)
		c.recovery.bereaved.Store(true)
		c.rt.engine.Interrupt(c.context, err)
	}
}

// observer is the runtime as its launcher sees it.
type observer struct{ rt *Runtime }

func (o observer) Failed(id int, cause string) {
	o.rt.lose(transport.Peer(id), &engine.FailedError{Peer: transport.Peer(id), Cause: errors.New(cause)})
}

func (o observer) Finished(id int) {
	rt := o.rt
	rt.noteDeparture(transport.Peer(id))
	if rank := id - rt.info.First; rank >= 0 && rank < rt.info.Size {
		rt.engine.Finished(transport.Peer(id))
	} else {
		rt.engine.Lose(transport.Peer(id), ErrRankFinished) // another world does not wait for this one
	}
}
