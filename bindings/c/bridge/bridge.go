//go:build linux

// Package bridge is where C enters Go and Go calls C. It is not part of the public API.
package bridge

/*
#include <stdio.h>

#include "core.h"

extern char **environ;
int bridge_invoke(word function, word a, word b, word c, word d, word e, word f);
word bridge_cgo_entry(void);
const char *bridge_locate(word *address);
int bridge_python_runs(void);
int bridge_call_at_exit(void);
const char *bridge_own_path(void);
*/
import "C"

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"unsafe"

	"github.com/gorun-mpi/gorun/bindings/c/calls"
	"github.com/gorun-mpi/gorun/bindings/c/resident"
	"github.com/gorun-mpi/gorun/runtime/bootstrap"
)

//export gorun_call
func gorun_call(frame *C.word) C.int {
	f := (*calls.Frame)(unsafe.Pointer(frame))
	return C.int(calls.Dispatchers[f[0]](f))
}

var threads struct {
	sync.Mutex
	seen int
}

// gorun_thread makes room in Go's scheduler for another of the program's threads. A thread keeps
// its place there for some milliseconds after a call, and one that found none would wait that long.
//
//export gorun_thread
func gorun_thread() {
	const spare, most = 2, 256 // for the main thread and for Go's own work
	threads.Lock()
	defer threads.Unlock()
	if threads.seen++; runtime.GOMAXPROCS(0) < min(threads.seen+spare, most) {
		runtime.GOMAXPROCS(min(2*threads.seen+spare, most))
	}
}

//export gorun_resident_entries
func gorun_resident_entries() (start, enter uintptr) { return resident.Entries() }

//export gorun_reside
func gorun_reside() { resident.Serve(calls.Dispatchers, uintptr(C.bridge_cgo_entry())) }

var loaded atomic.Bool

// gorun_load returns false if the core already serves another library.
//
//export gorun_load
func gorun_load(library *C.struct_gorun_library) C.int {
	if loaded.Swap(true) {
		return 0
	}
	var constants []calls.Constant
	for c := library.constants; c.name != nil; c = next(c) {
		constants = append(constants, calls.Constant{
			Name: C.GoString(c.name), Family: C.GoString(c.family), Standard: int(c.standard), Native: int(c.native),
		})
	}
	useOwnCommand()
	inPython = C.bridge_python_runs() != 0
	calls.Load(calls.Library{
		Constants:  constants,
		HandleSize: int(library.handle_size),
		Status: calls.StatusLayout{
			Size: int(library.status_size), Public: int(library.status_public), Private: int(library.status_private),
		},
		State:              (*calls.State)(unsafe.Pointer(library.state)),
		Invoke:             invoke,
		DeferToExit:        deferToExit,
		RefreshEnvironment: refreshEnvironment,
		FlushOutput:        func() { C.fflush(C.stdout); C.fflush(C.stderr) },
		Locate:             locate,
		Thread:             syscall.Gettid,
	})
	return 1
}

// useOwnCommand has a process without a launcher spawn through the gorun that was installed with
// this library, which is in lib/gorun.
func useOwnCommand() {
	command := filepath.Join(C.GoString(C.bridge_own_path()), "../../../bin/gorun")
	if _, err := exec.LookPath(command); err == nil {
		bootstrap.Command = command
	}
}

func locate(address calls.Address) (path string, inFile uint64) {
	word := C.word(address)
	path = C.GoString(C.bridge_locate(&word))
	return path, uint64(word)
}

func next[T any](element *T) *T { return &unsafe.Slice(element, 2)[1] }

// refreshEnvironment brings Go's copy of the environment, which dates from the start of the
// process, up to date with what the program has set and unset since.
func refreshEnvironment() {
	current := map[string]string{}
	for entry := C.environ; entry != nil && *entry != nil; entry = next(entry) {
		name, value, _ := strings.Cut(C.GoString(*entry), "=")
		current[name] = value
	}
	for _, entry := range os.Environ() {
		name, value, _ := strings.Cut(entry, "=")
		if now, ok := current[name]; !ok {
			os.Unsetenv(name)
		} else if now == value {
			delete(current, name)
		}
	}
	for name, value := range current {
		os.Setenv(name, value)
	}
}

func invoke(function calls.Address, args ...any) int {
	var words [6]C.word
	for i, arg := range args {
		switch arg := arg.(type) {
		case int:
			words[i] = C.word(arg)
		case calls.Address:
			words[i] = C.word(arg)
		case *int:
			words[i] = C.word(uintptr(unsafe.Pointer(arg)))
		default:
			words[i] = C.word(uintptr(arg.(unsafe.Pointer)))
		}
	}
	// Callers reach this through a variable, so what args point to is on the heap, where nothing moves.
	defer runtime.KeepAlive(args)
	return int(C.bridge_invoke(C.word(function), words[0], words[1], words[2], words[3], words[4], words[5]))
}

var (
	inPython bool
	atExit   func(status int)
)

func deferToExit(f func(status int)) bool {
	atExit = f
	return inPython && C.bridge_python_runs() == 0 && C.bridge_call_at_exit() == 0
}

//export gorun_exit
func gorun_exit(status C.int) { atExit(int(status)) }
