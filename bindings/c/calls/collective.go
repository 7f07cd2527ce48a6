package calls

import (
	"context"
	"errors"

	"github.com/gorun-mpi/gorun/collectives/reduce"
	"github.com/gorun-mpi/gorun/runtime/core"
	"github.com/gorun-mpi/gorun/runtime/engine"
)

// Collective is a collective call whose arguments have been read, and which can then be run at once,
// in the background, or again and again. It is data and not a closure so that running it allocates nothing.
type Collective struct {
	comm       *Comm
	kind       collectiveKind
	dst, src   engine.Buffer
	dsts, srcs []engine.Buffer
	sizes      []int
	root       int
	reduction
	body func(context.Context, *core.Comm) error // of a custom one
}

type collectiveKind uint8

const (
	customKind collectiveKind = iota
	barrierKind
	bcastKind
	gatherKind
	gathervKind
	scatterKind
	scattervKind
	allgatherKind
	allgathervKind
	alltoallKind
	alltoallvKind
	reduceKind
	allreduceKind
	reduceScatterKind
	reduceScattervKind
	scanKind
	exscanKind
)

// custom returns a collective that runs body on c's core, or on a private copy of it.
func (c *Comm) custom(body func(ctx context.Context, c *core.Comm) error) Collective {
	return Collective{comm: c, body: body}
}

// collectives are the calls that intracommunicators and intercommunicators both have.
type collectives interface {
	Barrier(ctx context.Context) error
	Bcast(ctx context.Context, buffer engine.Buffer, root int) error
	Gather(ctx context.Context, dst, src engine.Buffer, root int) error
	Gatherv(ctx context.Context, dst []engine.Buffer, src engine.Buffer, root int) error
	Scatter(ctx context.Context, dst, src engine.Buffer, root int) error
	Scatterv(ctx context.Context, dst engine.Buffer, src []engine.Buffer, root int) error
	Allgather(ctx context.Context, dst, src engine.Buffer) error
	Allgatherv(ctx context.Context, dst []engine.Buffer, src engine.Buffer) error
	Alltoall(ctx context.Context, dst, src engine.Buffer) error
	Alltoallv(ctx context.Context, dst, src []engine.Buffer) error
	Reduce(ctx context.Context, dst, src engine.Buffer, op *reduce.Op, root int) error
	Allreduce(ctx context.Context, dst, src engine.Buffer, op *reduce.Op) error
	ReduceScatter(ctx context.Context, dst, src engine.Buffer, op *reduce.Op) error
	ReduceScatterv(ctx context.Context, dst, src engine.Buffer, sizes []int, op *reduce.Op) error
	Dup() (*core.Comm, error)
	Start(f func(context.Context, *core.Comm) error) core.Request
}

func collectivesOf(c *core.Comm) collectives {
	if inter := c.Inter(); inter != nil {
		return inter
	}
	return c
}

func (p *Collective) runOn(ctx context.Context, c *core.Comm) error {
	switch on := collectivesOf(c); p.kind {
	case barrierKind:
		return on.Barrier(ctx)
	case bcastKind:
		return on.Bcast(ctx, p.dst, p.root)
	case gatherKind:
		return on.Gather(ctx, p.dst, p.src, p.root)
	case gathervKind:
		return on.Gatherv(ctx, p.dsts, p.src, p.root)
	case scatterKind:
		return on.Scatter(ctx, p.dst, p.src, p.root)
	case scattervKind:
		return on.Scatterv(ctx, p.dst, p.srcs, p.root)
	case allgatherKind:
		return on.Allgather(ctx, p.dst, p.src)
	case allgathervKind:
		return on.Allgatherv(ctx, p.dsts, p.src)
	case alltoallKind:
		return on.Alltoall(ctx, p.dst, p.src)
	case alltoallvKind:
		return on.Alltoallv(ctx, p.dsts, p.srcs)
	case reduceKind:
		return on.Reduce(ctx, p.dst, p.src, p.op, p.root)
	case allreduceKind:
		return on.Allreduce(ctx, p.dst, p.src, p.op)
	case reduceScatterKind:
		return on.ReduceScatter(ctx, p.dst, p.src, p.op)
	case reduceScattervKind:
		return on.ReduceScatterv(ctx, p.dst, p.src, p.sizes, p.op)
	case scanKind:
		return c.Scan(ctx, p.dst, p.src, p.op)
	case exscanKind:
		return c.Exscan(ctx, p.dst, p.src, p.op)
	}
	return p.body(ctx, c)
}

// Run is the blocking form.
func (p *Collective) Run() error { return p.runOn(host, p.comm.core) }

// Start is the non-blocking form.
func (p Collective) Start() (*Request, error) {
	if p.short() {
		return p.comm.startedCollective(p.comm.core.StartSoon(p.runOn)), nil
	}
	p.moveToBackground()
	return p.comm.startedCollective(collectivesOf(p.comm.core).Start(p.runOn)), nil
}

func (c *Comm) startedCollective(request core.Request) *Request {
	r := c.started(request)
	r.collective = true
	return r
}

// Persist is the persistent form. Ranks may start such requests in different orders, so each has
// a communicator to itself.
func (p Collective) Persist(*Info) (*Request, error) {
	private, err := collectivesOf(p.comm.core).Dup()
	if err != nil {
		return nil, err
	}
	p.moveToBackground()
	start, run := private.Go, func(ctx context.Context) error { return p.runOn(ctx, private) }
	if p.short() {
		start = private.Soon
	}
	r := p.comm.persistent(func() (core.Request, error) { return start(run), nil })
	r.collective, r.dispose = true, func() error { return errors.Join(private.Close(), p.comm.drop()) }
	return r, nil
}

// short reports whether a collective has too little to move to be worth a thread of its own.
func (p *Collective) short() bool {
	const most = 512 << 10
	plain := p.kind != customKind && p.user == nil && p.dsts == nil && p.srcs == nil && !p.comm.isInter()
	return plain && p.dst.Size()+p.src.Size() <= most
}

func (p *Collective) moveToBackground() {
	if p.user != nil {
		p.user.background = true
		errandsPossible.Store(true)
	}
}
