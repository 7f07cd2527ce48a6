// Package resident lets a program's main thread call into Go at less than half of cgo's cost.
// It is not part of the public API.
//
// For each call, cgo finds the thread a goroutine, locks it there, waits on a channel, defers a
// cleanup and measures the C stack. Here that happens once, for a call that never returns. Its
// goroutine resides on the thread, and to the scheduler it is in a system call whenever C runs.
// What is left of a crossing is a change of stacks, with runtime.exitsyscall on the way in and
// runtime.entersyscall on the way out.
//
// That rests on a few of the runtime's private facts, which resident_amd64.s lists. So it is built
// only for the release of Go in which they were checked. Other releases and processors, other
// threads, and calls made from inside a callback all go through cgo. The build tag noresident
// makes every call do so.
package resident
