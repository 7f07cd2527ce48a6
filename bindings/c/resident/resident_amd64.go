//go:build linux && !go1.27 && !race && !noresident

package resident

import "unsafe"

// Entries returns the addresses of two C functions.
//
//	void start(void (*f)(void));  // f must call Serve, through cgo. start returns once it has.
//	int enter(word *frame);       // from then on, runs functions[frame[0]](frame)
//
// Only the main thread may call start, since the goroutine must never outlive its thread.
func Entries() (start, enter uintptr)

// Serve makes the calling goroutine resident. fallback is a C function that does enter's work by cgo.
func Serve[Frame any](functions []func(*Frame) int, fallback uintptr) {
	resident.functions, resident.fallback = unsafe.Pointer(unsafe.SliceData(functions)), fallback
	resident.entersyscall, resident.exitsyscall = entersyscall, exitsyscall
	serve()
}

// state is written by the resident thread alone. Other threads read owner, which never names them.
//
//nolint:unused // the assembly uses the fields
type state struct {
	functions                 unsafe.Pointer
	entersyscall, exitsyscall func()
	fallback                  uintptr

	_      [64]byte
	owner  uintptr // the thread pointer of the resident thread, or zero while it is in Go
	g, g0  uintptr // the goroutine, and the runtime's stand-in for the thread's own stack
	hostSP uintptr // where C's registers are, during a call
	sp, bp uintptr // of serve, between calls
	resume uintptr // the address in serve at which a call begins
}

var resident state

func serve()

//go:linkname entersyscall runtime.entersyscall
func entersyscall()

//go:linkname exitsyscall runtime.exitsyscall
func exitsyscall()
