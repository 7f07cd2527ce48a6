// Package core is the untyped heart of the runtime: communicators and the calls on them, in bytes.
// The Go, C and GPU interfaces all wrap it. It is not part of the public API.
package core

import (
	"context"
	"errors"
	"sync"

	"github.com/gorun-mpi/gorun/runtime/bootstrap"
	"github.com/gorun-mpi/gorun/runtime/engine"
	"github.com/gorun-mpi/gorun/transport"
	"github.com/gorun-mpi/gorun/transport/choose"
)

// Options say what kind of program a runtime serves.
type Options struct {
	Threaded bool    // several threads or goroutines may make calls
	Binding  Binding // nil for a Go program
}

// Binding knows the calls of a program that is not written in Go.
type Binding interface {
	Call(callers []uintptr) string // the name of the call that a stack serves, or nothing
	Line() string                  // where the program made its latest call, or nothing
}

// Runtime is one process's part in a job.
type Runtime struct {
	job         bootstrap.Job
	info        *bootstrap.Info
	options     Options
	id          transport.Peer
	engine      *engine.Engine
	transports  *choose.Set
	world, self *Comm
	tracer      *tracer

	collectives collectiveRuntime
	allocations allocations
	cpu         cpuMeter

	mutex  sync.Mutex
	comms  map[uint64]*Comm // those that are open, by context
	failed map[transport.Peer]error
}

// The contexts of the first communicators. Others are derived from these, and all are even.
const (
	selfContext  = 0
	worldContext = 2
)

// Open joins a job, and returns once all ranks of its world have. After an error the job is still the caller's.
func Open(job bootstrap.Job, options Options) (*Runtime, error) {
	info := job.Info()
	rt := &Runtime{
		job:     job,
		info:    info,
		options: options,
		tracer:  newTracer(job, options.Binding),
		id:      transport.Peer(info.First + info.Rank),
		comms:   map[uint64]*Comm{},
		failed:  map[transport.Peer]error{},
	}
	rt.engine = engine.New(engine.Config{
		Size:      max(info.Size, info.Universe),
		Crowded:   info.Crowded,
		Seat:      info.Ancestor + info.LocalRank, // so that jobs on one host start from different CPUs
		InProcess: info.InProcess,
		Connect:   rt.connect,
		OnSignal:  rt.collectiveSignal,
		OnBroken:  rt.linkBroke,
		OnSleep:   rt.collectiveSleeps,
	})
	if err := rt.openTransports(); err != nil {
		return nil, err
	}

	everyone := make([]transport.Peer, info.Size)
	for rank := range everyone {
		everyone[rank] = transport.Peer(info.First + rank)
	}
	rt.world = rt.newComm(deriveContext(worldContext, uint64(info.First)), info.Rank, everyone, nil)
	rt.self = rt.newComm(deriveContext(selfContext, uint64(rt.id)), 0, []transport.Peer{rt.id}, nil)

	rt.engine.Start(rt.transports.Endpoints())
	if err := job.Publish(rt.transports.Card()); err != nil {
		return nil, errors.Join(err, rt.engine.Close())
	}
	rt.explainTransports()
	job.Watch(observer{rt})
	return rt, nil
}

// hostOf returns the number of a process's host.
func (rt *Runtime) hostOf(peer transport.Peer) (int, error) {
	if rank := int(peer) - rt.info.First; rank >= 0 && rank < rt.info.Size {
		return rt.info.Hosts[rank], nil
	}
	process, err := rt.job.Lookup(int(peer))
	return process.Host, err
}

// sharesMemoryWith reports whether a process can attach what this one's Sharer shares.
func (rt *Runtime) sharesMemoryWith(peer transport.Peer) bool {
	if host, err := rt.hostOf(peer); err != nil || host != rt.info.Hosts[rt.info.Rank] {
		return false
	}
	process, err := rt.job.Lookup(int(peer))
	return err == nil && rt.transports.Shares(process.Card, rt.info.InProcess)
}

// World holds all ranks that were started with this one.
func (rt *Runtime) World() *Comm { return rt.world }

// Self holds this rank alone.
func (rt *Runtime) Self() *Comm { return rt.self }

// Info describes this process and its world.
func (rt *Runtime) Info() *bootstrap.Info { return rt.info }

// Engine is for bindings, which run its errands and tasks.
func (rt *Runtime) Engine() *engine.Engine { return rt.engine }

// Close leaves the job, and returns once every rank of this world has. After an error the caller
// should Abort; otherwise nothing remains to be done.
func (rt *Runtime) Close() error {
	if err := rt.finishCollectives(); err != nil {
		return err
	}
	rt.reportForgotten()
	if err := rt.engine.Flush(context.Background()); err != nil {
		return err
	}
	rt.tracer.flush()
	if err := rt.job.Leave(); err != nil {
		return err
	}
	if err := errors.Join(rt.engine.Close(), rt.checkCollectives()); err != nil {
		return err
	}
	rt.reportUnreceived()
	return rt.job.Close()
}

// Abandon drops out of the job without finishing. To the others this rank has died.
func (rt *Runtime) Abandon() error { return errors.Join(rt.engine.Close(), rt.job.Close()) }
