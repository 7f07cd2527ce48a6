package main

import (
	"errors"
	"sync"
	"time"

	"github.com/gorun-mpi/gorun/runtime/mpi"
)

func (b *bench) left() int  { return (b.rank + b.size - 1) % b.size }
func (b *bench) right() int { return (b.rank + 1) % b.size }

func (b *bench) send(src []float64, to, tag int) error { return mpi.Send(b.ctx, b.comm, src, to, tag) }

func (b *bench) recv(dst []float64, from, tag int) error {
	_, err := mpi.Recv(b.ctx, b.comm, dst, from, tag)
	return err
}

func (t *trial) pingpong() error {
	switch t.rank {
	case 0:
		if err := t.send(t.in, 1, 0); err != nil {
			return err
		}
		return t.recv(t.out, 1, 0)
	case 1:
		if err := t.recv(t.out, 0, 0); err != nil {
			return err
		}
		return t.send(t.out, 0, 0)
	}
	return nil
}

// acknowledge keeps rank 0 from running ahead of rank 1.
func (t *trial) acknowledge(err error) error {
	const tag = senders // above the tags of the data
	switch {
	case err != nil:
		return err
	case t.rank == 0:
		return t.recv(nil, 1, tag)
	}
	return t.send(nil, 0, tag)
}

func (t *trial) stream() error {
	if t.rank > 1 {
		return nil
	}
	requests := t.requests[:window]
	for i := range requests {
		if t.rank == 0 {
			requests[i] = mpi.Isend(t.comm, t.inBlocks[i], 1, 0)
		} else {
			requests[i] = mpi.Irecv(t.comm, t.outBlocks[i], 0, 0)
		}
	}
	return t.acknowledge(mpi.WaitAll(t.ctx, requests...))
}

// deepqueue sends messages in the reverse of the order in which their receives were posted.
func (t *trial) deepqueue() error {
	switch t.rank {
	case 0:
		err := t.recv(nil, 1, 0)
		for tag := depth - 1; tag >= 0 && err == nil; tag-- {
			err = t.send(t.inBlocks[tag], 1, tag)
		}
		return err
	case 1:
		for tag := range t.requests {
			t.requests[tag] = mpi.Irecv(t.comm, t.outBlocks[tag], 0, tag)
		}
		if err := t.send(nil, 0, 0); err != nil {
			return err
		}
		return mpi.WaitAll(t.ctx, t.requests...)
	}
	return nil
}

func (t *trial) threads() error {
	if t.rank > 1 {
		return nil
	}
	var group sync.WaitGroup
	var failures [senders]error
	for tag := range senders {
		group.Go(func() {
			for i := 0; i < volley && failures[tag] == nil; i++ {
				if t.rank == 0 {
					failures[tag] = t.send(t.inBlocks[tag], 1, tag)
				} else {
					failures[tag] = t.recv(t.outBlocks[tag], 0, tag)
				}
			}
		})
	}
	group.Wait()
	return t.acknowledge(errors.Join(failures[:]...))
}

// overlap has the sender compute, with no call, for a nanosecond an element while its message is on its way.
func (t *trial) overlap() error {
	switch t.rank {
	case 0:
		sending := mpi.Isend(t.comm, t.in, 1, 0)
		for start := time.Now(); time.Since(start) < time.Duration(t.n); {
		}
		return t.acknowledge(mpi.WaitAll(t.ctx, sending))
	case 1:
		return t.acknowledge(t.recv(t.out, 0, 0))
	}
	return nil
}

func (t *trial) shift(dst, src []float64) error {
	_, err := mpi.Sendrecv(t.ctx, t.comm, dst, src, t.left(), t.right(), 0)
	return err
}

func (t *trial) halo() error { return t.shift(t.out, t.in) }

// strided packs and unpacks by hand, where C has a vector type.
func (t *trial) strided() error {
	if t.packed == nil {
		t.packed = pageAligned(2 * t.n)
	}
	in, out, outgoing, incoming := t.in, t.out, t.packed[:t.n], t.packed[t.n:]
	for i := range outgoing {
		outgoing[i] = in[i*stride]
	}
	err := t.shift(incoming, outgoing)
	for i, element := range incoming {
		out[i*stride] = element
	}
	return err
}
