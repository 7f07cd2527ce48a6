package calls

import (
	"github.com/gorun-mpi/gorun/bindings/c/abi"
	"github.com/gorun-mpi/gorun/runtime/core"
)

// operands describes a reduction that takes n blocks of count items and gives resultCount items.
// In place, the result's buffer holds the whole input.
func (p *Collective) operands(send, recv Address, n, count, resultCount int) (err error) {
	if p.comm.isInPlace(send) {
		p.src, p.dst = core.InPlace, items(&err, recv, n, count, p.operand)
	} else {
		p.src, p.dst = items(&err, send, n, count, p.operand), items(&err, recv, 1, resultCount, p.operand)
	}
	return err
}

// Reduce combines every rank's items at the root.
func Reduce(send, recv Address, count int, t *Datatype, op *Op, root int, c *Comm) (p Collective, err error) {
	p.comm, p.kind, p.root = c, reduceKind, root
	if p.reduction, err = op.bind(t); err != nil {
		return p, err
	}
	isRoot, isMember, err := c.roles(root)
	switch {
	case isRoot && isMember:
		err = p.operands(send, recv, 1, count, count)
	case isRoot:
		p.dst = items(&err, recv, 1, count, p.operand)
	case isMember:
		p.src = items(&err, send, 1, count, p.operand)
	}
	return p, err
}

// Allreduce combines every rank's items at every rank.
func Allreduce(send, recv Address, count int, t *Datatype, op *Op, c *Comm) (p Collective, err error) {
	p.comm, p.kind = c, allreduceKind
	if p.reduction, err = op.bind(t); err == nil {
		err = p.operands(send, recv, 1, count, count)
	}
	return p, err
}

// ReduceScatterBlock combines every rank's items, and gives each rank an equal block of the result.
func ReduceScatterBlock(send, recv Address, count int, t *Datatype, op *Op, c *Comm) (p Collective, err error) {
	p.comm, p.kind = c, reduceScatterKind
	if p.reduction, err = op.bind(t); err == nil {
		err = p.operands(send, recv, c.core.Size(), count, count)
	}
	return p, err
}

// ReduceScatter is ReduceScatterBlock with blocks of any length.
func ReduceScatter(send, recv Address, counts Ints, t *Datatype, op *Op, c *Comm) (p Collective, err error) {
	p.comm, p.kind = c, reduceScattervKind
	if p.reduction, err = op.bind(t); err != nil {
		return p, err
	}
	if p.sizes, err = counts.Slice(c.core.Size()); err != nil {
		return p, err
	}
	total := 0
	for rank, count := range p.sizes {
		total += NotNegative(&err, count, "a count")
		p.sizes[rank] = count * p.operand.Size()
	}
	if err == nil {
		err = p.operands(send, recv, 1, total, counts.At(c.core.Rank()))
	}
	return p, err
}

// Scan combines the items of the ranks up to this one.
func Scan(send, recv Address, count int, t *Datatype, op *Op, c *Comm) (Collective, error) {
	if c.isInter() {
		return Collective{}, fail(abi.ErrComm, "a scan has no meaning on an intercommunicator")
	}
	p, err := Allreduce(send, recv, count, t, op, c)
	p.kind = scanKind
	return p, err
}

// Exscan combines the items of the ranks before this one.
func Exscan(send, recv Address, count int, t *Datatype, op *Op, c *Comm) (Collective, error) {
	if c.core.Rank() == 0 && recv == 0 {
		// Rank 0 has no result, so it may pass NULL, and in place it changes nothing.
		send, recv = inPlace, send
	}
	p, err := Scan(send, recv, count, t, op, c)
	p.kind = exscanKind
	return p, err
}
