package calls

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"sync"

	"github.com/gorun-mpi/gorun/bindings/c/abi"
	"github.com/gorun-mpi/gorun/runtime/bootstrap"
	"github.com/gorun-mpi/gorun/runtime/core"
	"github.com/gorun-mpi/gorun/runtime/engine"
)

// These are set by MPI_Init.
var (
	job         bootstrap.Job
	rt          *core.Runtime
	threadLevel int
	mainThread  int
)

// host is the context of every call that waits. It lets the wait run the program's callbacks.
var host = engine.HostContext

// InitThread joins the job. Every level of thread support is granted.
func InitThread(_, _ Address, required int) (int, error) {
	if library.State.phase.Load() != unstarted {
		return 0, fail(abi.ErrOther, "MPI_Init has been called before")
	}
	library.RefreshEnvironment()
	var err error
	if job, err = bootstrap.Join(); err != nil {
		return 0, err
	}
	threadLevel, mainThread = min(max(required, abi.ThreadSingle), abi.ThreadMultiple), library.Thread()
	threaded := threadLevel == abi.ThreadMultiple
	Requests.serial = !threaded
	if rt, err = core.Open(job, core.Options{Threaded: threaded, Binding: new(callSites)}); err != nil {
		return 0, err
	}
	if err := openComms(); err != nil {
		return 0, err
	}
	enterPhase(running)
	return threadLevel, nil
}

func enterPhase(phase int32) {
	library.State.phase.Store(phase)
	library.State.epoch.Add(1)
}

// Finalize leaves the job, and returns once every rank has.
func Finalize() error {
	if err := closeComms(); err != nil {
		return err
	}
	sendBuffer.abandon()
	enterPhase(finished)
	// mpi4py finalizes even after an uncaught exception, and the other ranks would not learn of that
	// while this one waited for them. Only the exit status tells.
	deferred := library.DeferToExit(func(status int) {
		if status == 0 {
			leave()
		}
	})
	if !deferred {
		leave()
	}
	return nil
}

func leave() {
	library.FlushOutput()
	if err := rt.Close(); err != nil {
		abortFor(inCall("MPI_Finalize", err))
	}
}

// Abort ends the job, whatever the communicator.
func Abort(_ *Comm, code int) error {
	abort(code, fmt.Sprintf("MPI_Abort with code %d", code))
	return nil
}

func abort(code int, reason string) {
	library.FlushOutput()
	if job != nil {
		job.Abort(code, reason)
	} else {
		fmt.Fprintln(os.Stderr, "gorun:", reason)
	}
	os.Exit(bootstrap.ExitStatus(code))
}

func abortFor(err error) {
	if rt == nil || !errors.Is(err, core.ErrRankFailed) {
		abort(1, err.Error())
	}
	library.FlushOutput()
	rt.AbortFor(err)
	os.Exit(1)
}

// QueryThread returns the level of thread support.
func QueryThread() (int, error) { return threadLevel, nil }

// IsThreadMain reports whether the caller is the thread that called MPI_Init.
func IsThreadMain() (bool, error) { return library.Thread() == mainThread, nil }

// GetProcessorName returns the host's name.
func GetProcessorName(name Text) (int, error) {
	hostName, err := os.Hostname()
	return name.put(hostName, native("MPI_MAX_PROCESSOR_NAME")), err
}

// smallestShared is the size from which MPI_Alloc_mem gives memory that other ranks copy from
// directly. Smaller messages would not be sent that way, and do not deserve whole pages.
const smallestShared = 64 << 10

// pinned holds a runtime.Pinner for each of MPI_Alloc_mem's smaller blocks, by Address.
var pinned sync.Map

// AllocMem stores the address of new memory at base.
func AllocMem(size int, _ *Info, base Address) error {
	switch {
	case size < 0 || base == 0:
		return fail(abi.ErrArg, "size is negative or baseptr is NULL")
	case size >= smallestShared:
		memory, err := rt.Alloc(size)
		if err != nil {
			return fail(abi.ErrNoMem, "%w", err)
		}
		base.setWord(addressOf(memory))
	default:
		const alignment = 64
		memory, pinner := make([]byte, size+alignment), new(runtime.Pinner)
		pinner.Pin(&memory[0])
		start := addressOf(memory).plus(alignment-1) &^ (alignment - 1)
		pinned.Store(start, pinner)
		base.setWord(start)
	}
	return nil
}

// FreeMem releases what AllocMem gave.
func FreeMem(base Address) error {
	if pinner, ok := pinned.LoadAndDelete(base); ok {
		pinner.(*runtime.Pinner).Unpin()
	} else if err := rt.Free((*byte)(base.pointer())); err != nil {
		return fail(abi.ErrBase, "%w", err)
	}
	return nil
}
