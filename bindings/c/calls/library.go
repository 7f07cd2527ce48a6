// Package calls implements MPI's C calls on package core, one exported function for each row of
// package table. The functions work with the standard ABI's values; the code that is generated from
// the table translates their arguments and results. It is not part of the public API.
package calls

import (
	"fmt"
	"sync/atomic"
)

// Library describes the C library through which the process calls.
type Library struct {
	Constants  []Constant
	HandleSize int
	Status     StatusLayout
	State      *State

	// Invoke calls a C function. Each argument is an int, an Address, an unsafe.Pointer, or an *int
	// for the function to read or write. It may run only on a thread that is inside an MPI call.
	Invoke func(function Address, args ...any) int

	// DeferToExit arranges for f to hear the exit status, if an interpreter is now shutting down.
	DeferToExit func(f func(status int)) bool

	// RefreshEnvironment makes package os see the variables that the program has changed.
	RefreshEnvironment func()

	// Locate returns the ELF file that some code came from, and the code's address there.
	Locate func(Address) (path string, inFile uint64)

	// Thread identifies the thread that is making the call.
	Thread func() int

	// FlushOutput writes out what C's stdout and stderr hold.
	FlushOutput func()
}

// Constant is a name with its value in the standard ABI and in the library's own.
type Constant struct {
	Name, Family     string
	Standard, Native int
}

// State is struct gorun_state, which Go writes and C reads.
type State struct {
	phase atomic.Int32
	epoch atomic.Uint32 // answers that C has cached hold until it changes

	caller atomic.Uintptr // C writes this one: where the latest call returns to
}

// The values of enum gorun_phase.
const (
	unstarted = iota
	running
	finished
)

// Frame is a call's number followed by its arguments, in C's memory and only as long as they need.
type Frame [16]int

// Dispatchers serve the calls, by number. Each returns an error code.
var Dispatchers []func(*Frame) int

var (
	library Library
	natives map[string]int
)

// Load makes the package ready for a library's calls. A process has only one.
func Load(l Library) {
	library, natives = l, make(map[string]int, len(l.Constants))
	for _, constant := range l.Constants {
		natives[constant.Name] = constant.Native
		if family := families[constant.Family]; family != nil {
			family.add(constant.Standard, constant.Native)
		}
	}
	inPlace, statusIgnore = Address(native("MPI_IN_PLACE")), Address(native("MPI_STATUS_IGNORE"))
	predefineErrhandlers()
	predefineComms()
	predefineGroups()
	predefineDatatypes()
	predefineInfos()
	predefineOps()
	predefineRequests()
	Wins.open("Win", "MPI_WIN_NULL")
}

// native returns the value that the library's ABI gives a constant.
func native(name string) int {
	value, ok := natives[name]
	if !ok {
		panic(fmt.Sprintf("the table has no %s", name))
	}
	return value
}

// constantsOf returns the constants of one family that the library's ABI has.
func constantsOf(family string) []Constant {
	var found []Constant
	for _, constant := range library.Constants {
		if constant.Family == family {
			found = append(found, constant)
		}
	}
	return found
}
