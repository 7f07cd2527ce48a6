//go:build !static

package gpu

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"os/signal"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/gorun-mpi/gorun/internal/testenv"
	"github.com/gorun-mpi/gorun/runtime/mpi"
	"github.com/gorun-mpi/gorun/runtime/mpi/mpitest"
)

const source = `
kernel void count(global int *out, int first) { out[get_global_id(0)] = first + get_global_id(0); }

kernel void sums(global float *out, global const float4 *in, local float *shared, float4 weights, uchar scale) {
	shared[get_local_id(0)] = dot(in[get_global_id(0)], weights);
	barrier(CLK_LOCAL_MEM_FENCE);
	if (get_local_id(0) == 0) out[get_group_id(0)] = scale * (shared[0] + shared[1]);
}`

func open(t testing.TB) (d *Device) {
	t.Helper()
	var err error
	mpitest.Run(t, 1, func(ctx context.Context, c *mpi.Comm) error {
		d, err = Open(ctx, c)
		return nil
	})
	if errors.Is(err, ErrNoLoader) || errors.Is(err, ErrNoVendor) {
		testenv.Missing(t, err.Error())
	}
	check(t, err)
	t.Cleanup(d.Close)
	return d
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// must takes a call's results, and then the test that fails if the call did.
func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		check(t, err)
		return value
	}
}

func kernel(t testing.TB, d *Device, name string) *Kernel {
	t.Helper()
	return must(must(d.Build(source))(t).Kernel(name))(t)
}

func contents[T any](t testing.TB, b *Buffer[T]) []T {
	t.Helper()
	host := make([]T, b.Len())
	check(t, b.Read(host))
	return host
}

func counting(first, length int) []int32 {
	numbers := make([]int32, length)
	for i := range numbers {
		numbers[i] = int32(first + i)
	}
	return numbers
}

func TestBuffersStartAtZeroAndKeepWhatIsWritten(t *testing.T) {
	d := open(t)
	for _, length := range []int{0, 1, 7, 65537, 3<<20 + 5} {
		b := must(NewBuffer[int32](d, length))(t)
		want := make([]int32, length)
		if !slices.Equal(contents(t, b), want) {
			t.Errorf("%d elements are not zero", length)
		}
		copy(want[length/3:], counting(1, length))
		check(t, b.Slice(length/3, length).Write(want[length/3:]))
		if !slices.Equal(contents(t, b), want) {
			t.Errorf("%d elements came back changed", length)
		}
		b.Close()
	}
}

func TestPinnedMemoryNeedsNoStaging(t *testing.T) {
	d := open(t)
	host, b := must(NewPinned[int32](d, 7))(t), must(NewBuffer[int32](d, 4))(t)
	copy(host.Slice, []int32{1, 2, 3})
	check(t, b.Slice(1, 3).Write(host.Slice[1:3]))
	check(t, b.Read(host.Slice[3:]))
	if !slices.Equal(host.Slice, []int32{1, 2, 3, 0, 2, 3, 0}) || len(d.spare) > 0 {
		t.Errorf("got %v through %d windows", host.Slice, len(d.spare))
	}
	if host.Close(); len(d.pinned) > 0 {
		t.Error("closed memory still counts as pinned")
	}
}

func TestEveryKindOfArgument(t *testing.T) {
	d := open(t)
	in := must(Upload(d, [][4]float32{{1, 2, 3, 4}, {1, 1, 1, 1}, {0, 0, 0, 1}, {2, 0, 0, 0}}))(t)
	out := must(NewBuffer[float32](d, 2))(t)
	check(t, kernel(t, d, "sums").RunGrid(Grid{Items: []int{4}, Group: []int{2}}, out, in, Local(8), [4]float32{1, 0, 0, 10}, 2))
	if got := contents(t, out); !slices.Equal(got, []float32{104, 24}) {
		t.Errorf("got %v", got)
	}
}

func TestMistakesAreErrors(t *testing.T) {
	d := open(t)
	count, sums := kernel(t, d, "count"), kernel(t, d, "sums")
	ints, floats := must(NewBuffer[int32](d, 8))(t), must(NewBuffer[float32](d, 8))(t)
	foreign, closed := must(NewBuffer[int32](open(t), 8))(t), must(NewBuffer[int32](d, 8))(t)
	closed.Close()
	second := func(_ any, err error) error { return err }
	for _, test := range []struct {
		err, cause error
		text       string
	}{
		{count.Run(8, ints), ErrArgument, "takes 2 arguments, not 1"},
		{count.Run(8, int64(1), 0), ErrArgument, "needs a *gpu.Buffer, not int64"},
		{count.Run(8, []int32{1}, 0), ErrArgument, "not []int32"},
		{count.Run(8, nil, 0), ErrArgument, "nil"},
		{count.Run(8, (*Buffer[int32])(nil), 0), ErrArgument, "nil"},
		{count.Run(8, floats, 0), ErrArgument, "holds float32"},
		{count.Run(8, ints, ints), ErrArgument, "number 2 (int first)"},
		{count.Run(8, ints, float32(1)), ErrArgument, "float32 does not match"},
		{count.Run(8, ints, "1"), ErrArgument, "string does not match"},
		{count.Run(8, ints, 1<<31), ErrArgument, "does not fit"},
		{count.Run(8, ints, Local(4)), ErrArgument, "local memory"},
		{count.Run(4, ints.Slice(4, 8), 0), ErrArgument, "does not start at 0"},
		{count.Run(8, foreign, 0), ErrArgument, "another Device"},
		{count.Run(8, closed, 0), ErrClosed, "argument 1"},
		{count.Run(-1, ints, 0), ErrArgument, "grid"},
		{count.RunGrid(Grid{Items: []int{8}, Group: []int{3}}, ints, 0), ErrArgument, "grid"},
		{sums.Run(2, floats, floats, Local(8), [4]float32{}, -1), ErrArgument, "does not fit"},
		{sums.Run(2, floats, floats, Local(8), float32(1), 1), ErrArgument, "float4 weights"},
		{sums.Run(2, floats, floats, 8, [4]float32{}, 1), ErrArgument, "gpu.Local"},
		{sums.Run(2, floats, floats, Local(1<<30), [4]float32{}, 1), ErrNoMemory, "local memory"},
		{ints.Read(make([]int32, 9)), ErrArgument, "9 elements and the buffer 8"},
		{closed.Write(make([]int32, 8)), ErrClosed, "buffer"},
		{second(must(d.Build(source))(t).Kernel("absent")), ErrArgument, `"absent"`},
		{second(NewBuffer[*int](d, 1)), ErrArgument, "pointers"},
		{second(NewBuffer[int32](d, -1)), ErrArgument, "negative"},
		{second(NewBuffer[int64](d, math.MaxInt/4)), ErrNoMemory, d.info.Name},
		{second(NewBuffer[byte](d, d.info.Memory)), ErrNoMemory, "buffers hold 64 bytes"},
	} {
		if !errors.Is(test.err, test.cause) || !strings.Contains(test.err.Error(), test.text) {
			t.Errorf("got %v, want %q with %q", test.err, test.cause, test.text)
		}
	}
	check(t, count.Run(8, ints, 3))
	if got := contents(t, ints); !slices.Equal(got, counting(3, 8)) {
		t.Errorf("afterwards the kernel gives %v", got)
	}
}

func TestABuildErrorHasTheLog(t *testing.T) {
	_, err := open(t).Build("kernel void k() { misspelt = 1; }")
	if failed, ok := errors.AsType[*BuildError](err); !ok || !strings.Contains(failed.Log, "misspelt") {
		t.Errorf("got %v", err)
	}
}

func TestClosingADeviceThatIsInUse(t *testing.T) {
	d := open(t)
	count := kernel(t, d, "count")
	var users, started sync.WaitGroup
	for first := range 4 {
		started.Add(1)
		users.Go(func() {
			start := sync.OnceFunc(started.Done)
			defer start()
			for got := make([]int32, 64); ; start() {
				b, err := NewBuffer[int32](d, len(got))
				if err == nil {
					err = errors.Join(count.Run(len(got), b, first), b.Read(got))
				}
				if err != nil || !slices.Equal(got, counting(first, len(got))) {
					if !errors.Is(err, ErrClosed) {
						t.Errorf("got %v, %v", got, err)
					}
					return
				}
			}
		})
	}
	started.Wait()
	d.Close()
	users.Wait()
	if d.users != 0 || d.allocated != 0 || len(d.open) != 0 {
		t.Errorf("%d users, %d bytes and %d objects are left", d.users, d.allocated, len(d.open))
	}
}

func TestTheDriverLeavesSignalsAlone(t *testing.T) {
	d := open(t)
	// No cache has this kernel, so the compiler runs.
	program := must(d.Build(fmt.Sprintf("kernel void k(global long *out) { *out = %d; }", time.Now().UnixNano())))(t)
	check(t, must(program.Kernel("k"))(t).Run(1, must(NewBuffer[int64](d, 1))(t)))
	check(t, d.Wait())
	heard := make(chan os.Signal, 1)
	signal.Notify(heard, syscall.SIGUSR1)
	defer signal.Stop(heard)
	check(t, syscall.Kill(os.Getpid(), syscall.SIGUSR1))
	select {
	case <-heard:
	case <-time.After(20 * time.Second):
		t.Error("SIGUSR1 was swallowed")
	}
}
