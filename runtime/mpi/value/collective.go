package value

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/gorun-mpi/gorun/runtime/core"
	"github.com/gorun-mpi/gorun/runtime/mpi"
)

// Each collective moves lengths, and then bytes. A rank whose value cannot travel still takes part,
// and sends its excuse in the value's place, so that nobody is left waiting.

// failureMark starts an excuse. It is the one byte that MessagePack never uses.
const failureMark = 0xc1

// A call is one rank's part in a collective. It remembers the first value that went wrong.
type call struct {
	*scratch
	comm    *mpi.Comm
	name    string
	root    int
	failure error
}

func begin(c *mpi.Comm, name string, root int) *call {
	return &call{scratch: borrow(), comm: c, name: name, root: root}
}

func (k *call) fail(cause error) {
	if k.failure == nil {
		k.failure = &mpi.Error{Op: "value." + k.name, Rank: k.comm.Rank(), Peer: k.root, Tag: core.NoTag, Err: cause}
	}
}

func (k *call) excuse(cause error) []byte {
	k.fail(cause)
	return fmt.Appendf([]byte{failureMark}, "rank %d: %v", k.comm.Rank(), cause)
}

func pack[T any](k *call, v T) []byte {
	data, err := encode(&k.outgoing, v)
	if err != nil {
		return k.excuse(err)
	}
	return data
}

// packEach encodes one value for each rank. If any is at fault, every rank gets the excuse.
func packEach[T any](k *call, values []T) (blocks [][]byte, lengths []int64) {
	size := k.comm.Size()
	blocks, lengths = make([][]byte, size), make([]int64, size)
	var err error
	if len(values) != size {
		err = fmt.Errorf("%w: %d values for %d ranks", mpi.ErrLength, len(values), size)
	}
	for rank := 0; rank < size && err == nil; rank++ {
		blocks[rank], err = encode(&k.outgoing, values[rank])
	}
	for rank := range blocks {
		if err != nil {
			blocks[rank] = k.excuse(err)
		}
		lengths[rank] = int64(len(blocks[rank]))
	}
	return blocks, lengths
}

func unpack[T any](k *call, data []byte, from int) (T, error) {
	v, err := decode[T](data)
	if errors.Is(err, ErrDecode) {
		err = fmt.Errorf("from rank %d: %w", from, err)
	}
	if err != nil {
		k.fail(err)
	}
	return v, k.failure
}

func unpackEach[T any](k *call, blocks [][]byte) (values []T, err error) {
	values = make([]T, len(blocks))
	for rank, block := range blocks {
		if values[rank], err = unpack[T](k, block, rank); err != nil {
			return nil, err
		}
	}
	return values, nil
}

// largestCall bounds the bytes that one rank receives in a collective.
const largestCall = 1 << 40

// rooms is room for the values whose lengths other ranks have announced.
func (k *call) rooms(lengths ...int64) ([][]byte, error) {
	var total int64
	for _, length := range lengths {
		if total += length; length < 0 || length > largestCall || total > largestCall {
			k.fail(fmt.Errorf("%w: a rank announces %d bytes; did it call package mpi instead of value?", mpi.ErrLength, length))
			return nil, k.failure
		}
	}
	blocks, rest := make([][]byte, len(lengths)), k.room(int(total))
	for i, length := range lengths {
		blocks[i], rest = rest[:length], rest[length:]
	}
	return blocks, nil
}

// Bcast returns the root's v on every rank. The other ranks' v is ignored.
func Bcast[T any](ctx context.Context, c *mpi.Comm, v T, root int) (result T, _ error) {
	k := begin(c, "Bcast", root)
	defer k.release()
	if c.Rank() == root {
		_, err := k.broadcast(ctx, pack(k, v), root)
		return v, cmp.Or(k.failure, err)
	}
	data, err := k.broadcast(ctx, nil, root)
	if err != nil {
		return result, err
	}
	return unpack[T](k, data, root)
}

func (k *call) broadcast(ctx context.Context, data []byte, root int) ([]byte, error) {
	c, length := k.comm, []int64{int64(len(data))}
	if err := mpi.Bcast(ctx, c, length, root); err != nil {
		return nil, err
	}
	if c.Rank() != root {
		blocks, err := k.rooms(length...)
		if err != nil {
			return nil, err
		}
		data = blocks[0]
	}
	return data, mpi.Bcast(ctx, c, data, root)
}

// Scatter returns the root's values[r] on rank r. The other ranks' values are ignored.
func Scatter[T any](ctx context.Context, c *mpi.Comm, values []T, root int) (result T, _ error) {
	k := begin(c, "Scatter", root)
	defer k.release()
	var blocks [][]byte
	var lengths []int64
	if c.Rank() == root {
		blocks, lengths = packEach(k, values)
	}
	length := []int64{0}
	if err := mpi.Scatter(ctx, c, length, lengths, root); err != nil {
		return result, err
	}
	mine, err := k.rooms(length...)
	if err == nil {
		err = mpi.Scatterv(ctx, c, mine[0], blocks, root)
	}
	if err != nil {
		return result, err
	}
	return unpack[T](k, mine[0], root)
}

// Gather returns every rank's v, in rank order, on the root, and nil on the others.
func Gather[T any](ctx context.Context, c *mpi.Comm, v T, root int) ([]T, error) {
	k := begin(c, "Gather", root)
	defer k.release()
	data := pack(k, v)
	var lengths []int64
	if c.Rank() == root {
		lengths = make([]int64, c.Size())
	}
	if err := mpi.Gather(ctx, c, lengths, []int64{int64(len(data))}, root); err != nil {
		return nil, err
	}
	blocks, err := k.rooms(lengths...)
	if err != nil {
		return nil, err
	}
	if err := mpi.Gatherv(ctx, c, blocks, data, root); err != nil || c.Rank() != root {
		return nil, cmp.Or(k.failure, err)
	}
	return unpackEach[T](k, blocks)
}

// Allgather returns every rank's v, in rank order.
func Allgather[T any](ctx context.Context, c *mpi.Comm, v T) ([]T, error) {
	k := begin(c, "Allgather", mpi.NoRank)
	defer k.release()
	data, lengths := pack(k, v), make([]int64, c.Size())
	if err := mpi.Allgather(ctx, c, lengths, []int64{int64(len(data))}); err != nil {
		return nil, err
	}
	blocks, err := k.rooms(lengths...)
	if err != nil {
		return nil, err
	}
	if err := mpi.Allgatherv(ctx, c, blocks, data); err != nil {
		return nil, err
	}
	return unpackEach[T](k, blocks)
}

// Alltoall sends values[r] to rank r, and returns what each rank has sent to this one.
func Alltoall[T any](ctx context.Context, c *mpi.Comm, values []T) ([]T, error) {
	k := begin(c, "Alltoall", mpi.NoRank)
	defer k.release()
	outgoing, outgoingLengths := packEach(k, values)
	lengths := make([]int64, c.Size())
	if err := mpi.Alltoall(ctx, c, lengths, outgoingLengths); err != nil {
		return nil, err
	}
	blocks, err := k.rooms(lengths...)
	if err != nil {
		return nil, err
	}
	if err := mpi.Alltoallv(ctx, c, blocks, outgoing); err != nil {
		return nil, err
	}
	return unpackEach[T](k, blocks)
}

// Allreduce merges every rank's v, and returns the result on all ranks. merge must be associative.
// Its a comes from lower ranks than its b. Both are copies, which it may change and return.
//
// Cost: ceil(log2 p) merges up a binomial tree, and a Bcast.
func Allreduce[T any](ctx context.Context, c *mpi.Comm, v T, merge func(a, b T) T) (result T, _ error) {
	k := begin(c, "Allreduce", mpi.NoRank)
	defer k.release()
	tree, err := c.Dup(ctx) // keeps the tree's messages away from the caller's receives
	if err != nil {
		return result, err
	}
	data, err := mergeUp(ctx, k, tree, pack(k, v), merge)
	if err = cmp.Or(err, tree.Close()); err != nil {
		return result, err
	}
	if data, err = k.broadcast(ctx, data, 0); err != nil {
		return result, err
	}
	return unpack[T](k, data, 0)
}

// mergeUp returns the encoded total on rank 0. A rank merges each child's value as soon as it has it,
// while the later children are still merging theirs.
func mergeUp[T any](ctx context.Context, k *call, tree *mpi.Comm, data []byte, merge func(a, b T) T) ([]byte, error) {
	var merged T
	var excuse []byte
	include := func(block []byte, combine func(a, b T) T) {
		if excuse != nil {
			return
		}
		switch v, err := decode[T](block); {
		case errors.Is(err, ErrPeer):
			excuse = slices.Clone(block)
		case err != nil:
			excuse = k.excuse(err)
		default:
			merged = combine(merged, v)
		}
	}
	rank, size := tree.Rank(), tree.Size()
	if rank%2 == 0 && rank+1 < size {
		include(data, func(_, own T) T { return own })
		for distance := 1; rank&distance == 0 && rank+distance < size; distance *= 2 {
			block, _, err := k.receive(ctx, tree, rank+distance, 0)
			if err != nil {
				return nil, err
			}
			include(block, merge)
		}
		if data = excuse; data == nil {
			data = pack(k, merged)
		}
	}
	if rank == 0 {
		return data, nil
	}
	return nil, mpi.Send(ctx, tree, data, rank&(rank-1), 0)
}
