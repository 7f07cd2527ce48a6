package calls

// The collectives that move data. Each reads only the arguments that matter on this rank.

// Barrier returns once every rank has entered it.
func Barrier(c *Comm) (Collective, error) { return Collective{comm: c, kind: barrierKind}, nil }

// Bcast copies the root's buffer to every rank.
func Bcast(buffer Address, count int, t *Datatype, root int, c *Comm) (p Collective, err error) {
	p.comm, p.kind, p.root = c, bcastKind, root
	isRoot, isMember, err := c.roles(root)
	if isRoot || isMember {
		p.dst = block(&err, buffer, 1, count, t)
	}
	return p, err
}

// Gather collects a block from each rank at the root.
func Gather(send Address, sendCount int, sendType *Datatype, recv Address, recvCount int, recvType *Datatype,
	root int, c *Comm,
) (p Collective, err error) {
	p.comm, p.kind, p.root = c, gatherKind, root
	isRoot, isMember, err := c.roles(root)
	if isRoot {
		p.dst = block(&err, recv, c.partners(), recvCount, recvType)
	}
	if isMember {
		p.src = c.ownBlock(&err, isRoot, send, 1, sendCount, sendType)
	}
	return p, err
}

// Gatherv is Gather with blocks of any length and place.
func Gatherv(send Address, sendCount int, sendType *Datatype, recv Address, counts, displacements Ints, recvType *Datatype,
	root int, c *Comm,
) (p Collective, err error) {
	p.comm, p.kind, p.root = c, gathervKind, root
	isRoot, isMember, err := c.roles(root)
	if isRoot {
		p.dsts, err = blocksOf(recv, counts, displacements, recvType, c.partners())
	}
	if isMember {
		p.src = c.ownBlock(&err, isRoot, send, 1, sendCount, sendType)
	}
	return p, err
}

// Scatter is Gather backwards.
func Scatter(send Address, sendCount int, sendType *Datatype, recv Address, recvCount int, recvType *Datatype,
	root int, c *Comm,
) (Collective, error) {
	p, err := Gather(recv, recvCount, recvType, send, sendCount, sendType, root, c)
	p.kind, p.dst, p.src = scatterKind, p.src, p.dst
	return p, err
}

// Scatterv is Gatherv backwards.
func Scatterv(send Address, counts, displacements Ints, sendType *Datatype, recv Address, recvCount int, recvType *Datatype,
	root int, c *Comm,
) (Collective, error) {
	p, err := Gatherv(recv, recvCount, recvType, send, counts, displacements, sendType, root, c)
	p.kind, p.dst, p.srcs = scattervKind, p.src, p.dsts
	return p, err
}

// Allgather collects a block from each rank at every rank.
func Allgather(send Address, sendCount int, sendType *Datatype, recv Address, recvCount int, recvType *Datatype,
	c *Comm,
) (p Collective, err error) {
	p.comm, p.kind = c, allgatherKind
	p.dst = block(&err, recv, c.partners(), recvCount, recvType)
	p.src = c.ownBlock(&err, true, send, 1, sendCount, sendType)
	return p, err
}

// Allgatherv is Allgather with blocks of any length and place.
func Allgatherv(send Address, sendCount int, sendType *Datatype, recv Address, counts, displacements Ints, recvType *Datatype,
	c *Comm,
) (p Collective, err error) {
	p.comm, p.kind = c, allgathervKind
	p.dsts, err = blocksOf(recv, counts, displacements, recvType, c.partners())
	p.src = c.ownBlock(&err, true, send, 1, sendCount, sendType)
	return p, err
}

// Alltoall sends a block from each rank to each rank.
func Alltoall(send Address, sendCount int, sendType *Datatype, recv Address, recvCount int, recvType *Datatype,
	c *Comm,
) (p Collective, err error) {
	p.comm, p.kind = c, alltoallKind
	p.dst = block(&err, recv, c.partners(), recvCount, recvType)
	p.src = c.ownBlock(&err, true, send, c.partners(), sendCount, sendType)
	return p, err
}

// Alltoallv is Alltoall with blocks of any length and place.
func Alltoallv(send Address, sendCounts, sendDisplacements Ints, sendType *Datatype,
	recv Address, recvCounts, recvDisplacements Ints, recvType *Datatype, c *Comm,
) (p Collective, err error) {
	p.comm, p.kind = c, alltoallvKind
	p.dsts, err = blocksOf(recv, recvCounts, recvDisplacements, recvType, c.partners())
	if err == nil && !c.isInPlace(send) {
		p.srcs, err = blocksOf(send, sendCounts, sendDisplacements, sendType, c.partners())
	}
	return p, err
}

// Alltoallw is Alltoallv with a datatype for each block.
func Alltoallw(send Address, sendCounts, sendDisplacements Ints, sendTypes DatatypeArray,
	recv Address, recvCounts, recvDisplacements Ints, recvTypes DatatypeArray, c *Comm,
) (p Collective, err error) {
	p.comm, p.kind = c, alltoallvKind
	p.dsts, err = typedBlocksOf(recv, recvCounts, recvDisplacements, recvTypes, c.partners())
	if err == nil && !c.isInPlace(send) {
		p.srcs, err = typedBlocksOf(send, sendCounts, sendDisplacements, sendTypes, c.partners())
	}
	return p, err
}
