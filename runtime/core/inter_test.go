package core_test

import (
	"context"
	"errors"
	"net"
	"slices"
	"strings"
	"testing"
	"unsafe"

	"github.com/gorun-mpi/gorun/collectives/reduce"
	"github.com/gorun-mpi/gorun/runtime/bootstrap"
	"github.com/gorun-mpi/gorun/runtime/core"
	"github.com/gorun-mpi/gorun/runtime/core/coretest"
	"github.com/gorun-mpi/gorun/runtime/core/group"
	"github.com/gorun-mpi/gorun/runtime/core/topology"
	"github.com/gorun-mpi/gorun/runtime/engine"
	"github.com/gorun-mpi/gorun/transport"
)

// script runs f on each rank. A step that goes wrong panics, which fails that rank.
func script(t *testing.T, ranks int, f func(ctx context.Context, world *core.Comm)) {
	t.Helper()
	errs := coretest.Run(bootstrap.Local(ranks), func(c *core.Comm) error {
		f(t.Context(), c)
		return nil
	})
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func step(err error) {
	if err != nil {
		panic(err)
	}
}

func made[T any](value T, err error) T {
	step(err)
	return value
}

func same[T comparable](got []T, want ...T) {
	if !slices.Equal(got, want) {
		panic(map[string][]T{"got": got, "want": want})
	}
}

func refused(cause error) func(*core.Comm, error) {
	return func(_ *core.Comm, err error) { same([]bool{errors.Is(err, cause)}, true) }
}

func numbers(values ...int32) engine.Buffer {
	return engine.Buffer{Bytes: unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), 4*len(values))}
}

// evensAndOdds bridges the even ranks of five to the odd ones, and lists the other side's ranks in world.
func evensAndOdds(ctx context.Context, world *core.Comm) (inter *core.Comm, others []int32) {
	side := world.Rank() % 2
	inter = made(made(world.Split(ctx, side, 0)).Bridge(ctx, 0, world, 1-side, 7))
	return inter, [][]int32{{1, 3}, {0, 2, 4}}[side]
}

func TestCollectivesBetweenGroups(t *testing.T) {
	sum := made(reduce.Predefined(reduce.Sum, reduce.Int32))
	script(t, 5, func(ctx context.Context, world *core.Comm) {
		c, others := evensAndOdds(ctx, world)
		in, own, got := c.Inter(), int32(world.Rank()), make([]int32, len(others))
		step(in.Allgather(ctx, numbers(got...), numbers(own)))
		same(got, others...)
		step(in.Allreduce(ctx, numbers(got[:1]...), numbers(own), sum))
		same(got[:1], 4+2*(own%2))
		step(in.Alltoall(ctx, numbers(got...), numbers(others...)))
		same(got, slices.Repeat([]int32{own}, len(got))...)

		// World's rank 3 is the root.
		root := [5]int{1, core.NoRank, 1, core.Root, 1}[own]
		value := []int32{own}
		step(in.Gather(ctx, numbers(got...), numbers(10*own), root))
		step(in.Scatter(ctx, numbers(value...), numbers(got...), root))
		same(value, [5]int32{0, 1, 20, 3, 40}[own])
		step(in.Reduce(ctx, numbers(value...), numbers(own), sum, root))
		step(in.Bcast(ctx, numbers(value...), root))
		same(value, [5]int32{6, 1, 6, 6, 6}[own])
	})
}

func TestIntercommunicatorsSplitAndMerge(t *testing.T) {
	script(t, 5, func(ctx context.Context, world *core.Comm) {
		c, _ := evensAndOdds(ctx, world)
		same(made(c.Inter().Merge(ctx, world.Rank()%2 == 0)).Group(), 1, 3, 0, 2, 4)
		pair := made(c.Inter().Split(ctx, c.Rank(), 0))
		if world.Rank() == 4 {
			same([]*core.Comm{pair}, nil)
			return
		}
		got := []int32{-1}
		made(made(pair.Inter().Dup()).Sendrecv(ctx, numbers(got...), 0, 0, numbers(int32(world.Rank())), 0, 0))
		same(got, int32(world.Rank()^1))
	})
}

func TestCommunicatorsFromGroupsKeepTheirMessagesApart(t *testing.T) {
	script(t, 3, func(ctx context.Context, world *core.Comm) {
		members, rt := group.Group{2, 0}, world.Runtime()
		refused(core.ErrGroup)(rt.Self().Create(members, 0))
		if world.Rank() == 1 {
			same([]*core.Comm{made(world.Create(members, 0))}, nil)
			refused(core.ErrGroup)(rt.Create(members, nil, "tag"))
			return
		}
		comms := []*core.Comm{
			made(world.Create(members, 0)), made(world.Create(members, 0)),
			made(rt.Create(members, nil, "tag")), made(rt.Create(members, nil, "tag")),
		}
		for i, c := range comms {
			c.Isend(numbers(int32(i)), 1-c.Rank(), 0, engine.Standard).Detach()
		}
		for i, c := range slices.Backward(comms) {
			got := []int32{-1}
			made(c.Recv(ctx, numbers(got...), core.AnySource, 0))
			same(got, int32(i))
		}
	})
}

func TestPartingFinishesDetachedRequests(t *testing.T) {
	ends := [2]net.Conn{}
	ends[0], ends[1] = net.Pipe()
	script(t, 2, func(ctx context.Context, world *core.Comm) {
		c := made(world.Runtime().Join(ctx, buffered{ends[world.Rank()]}))
		sent, got := slices.Repeat([]int32{7}, 1<<18), make([]int32, 1<<18)
		c.Irecv(numbers(got...), 0, 0).Detach()
		c.Isend(numbers(sent...), 0, 0, engine.Standard).Detach()
		step(c.Part(ctx))
		same(got[len(got)-1:], 7)
		step(c.Close())
	})
}

// buffered writes without waiting for the reader, as a socket does.
type buffered struct{ net.Conn }

func (b buffered) Write(data []byte) (int, error) {
	go func(data []byte) { _, _ = b.Conn.Write(data) }(slices.Clone(data))
	return len(data), nil
}

func TestEveryRankHearsWhyAMeetingFailed(t *testing.T) {
	script(t, 3, func(ctx context.Context, world *core.Comm) {
		refused(core.ErrPort)(world.Connect(ctx, 1, "nowhere"))
		refused(core.ErrPort)(world.Connect(ctx, 1, "gorun:00:0:2"))
		refused(core.ErrRank)(world.Bridge(ctx, 0, world, 9, 0))
		refused(core.ErrSpawn)(world.Spawn(ctx, 2, func() ([]bootstrap.SpawnProgram, error) { return nil, nil }))
		step(world.Barrier(ctx))
	})
}

func FuzzPortNames(f *testing.F) {
	f.Add("gorun:JOB:1:2")
	f.Add("gorun:JOB:-1:")
	f.Fuzz(func(t *testing.T, name string) {
		script(t, 1, func(ctx context.Context, world *core.Comm) {
			ended, cancel := context.WithCancel(ctx)
			cancel()
			job := strings.Split(world.Runtime().OpenPort(), ":")[1]
			_, err := world.Accept(ended, 0, strings.ReplaceAll(name, "JOB", job))
			same([]bool{errors.Is(err, core.ErrPort)}, true)
		})
	})
}

func TestNeighborsOnAShortRing(t *testing.T) {
	script(t, 2, func(ctx context.Context, world *core.Comm) {
		grid := made(topology.NewGrid([]int{2, 1}, []bool{true, false}, 2))
		own, got := int32(10*world.Rank()), []int32{-1, -1, -1, -1}
		var dst, src []engine.Buffer
		for i := range got {
			dst, src = append(dst, numbers(got[i:i+1]...)), append(src, numbers(own+int32(i)))
		}
		step(world.Neighbors(ctx, grid, dst, src))
		same(got, 11-own, 10-own, -1, -1)

		step(world.Barrier(ctx))
		revoked := made(world.Dup())
		if world.Rank() == 0 {
			step(revoked.Revoke())
		}
		refused(core.ErrRevoked)(nil, revoked.Neighbors(ctx, grid, dst, src))
	})
}

func TestEdgesReachBothOfTheirEnds(t *testing.T) {
	script(t, 3, func(ctx context.Context, world *core.Comm) {
		rank := world.Rank()
		a := made(world.Adjacency(ctx, []core.Edge{{From: (rank + 1) % 3, To: (rank + 2) % 3, Weight: rank}}, true))
		same(slices.Concat(a.Sources, a.SourceWeights, a.Destinations, a.DestinationWeights), (rank+2)%3, (rank+1)%3, (rank+1)%3, (rank+2)%3)
	})
}

func TestAShrunkIntercommunicatorIsOneStill(t *testing.T) {
	script(t, 5, func(ctx context.Context, world *core.Comm) {
		c, others := evensAndOdds(ctx, world)
		in, got := made(c.Shrink(ctx)).Inter(), make([]int32, len(others))
		step(in.Allgather(ctx, numbers(got...), numbers(int32(world.Rank()))))
		same(got, others...)
	})
}

func TestShrinkFailsWithoutTheOtherGroup(t *testing.T) {
	survivorsSucceed(t, bootstrap.Local(2), func(world *core.Comm) error {
		own := transport.Peer(world.Rank())
		c := made(world.Runtime().Create(group.Group{own}, group.Group{1 - own}, ""))
		if own == 1 {
			return errDied
		}
		refused(core.ErrRankFailed)(c.Shrink(t.Context()))
		return nil
	})
}

func TestRevokeEndsCollectivesBetweenGroups(t *testing.T) {
	script(t, 5, func(ctx context.Context, world *core.Comm) {
		c, others := evensAndOdds(ctx, world)
		if world.Rank() == 0 {
			step(c.Revoke())
		} else { // these wait for rank 0, within a group or across
			refused(core.ErrRevoked)(nil, c.Inter().Allgather(ctx, numbers(others...), numbers(0)))
		}
		refused(core.ErrRevoked)(nil, c.Inter().Barrier(ctx))
		step(world.Barrier(ctx))
	})
}
