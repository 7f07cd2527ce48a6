// Package shm is the transport between processes on one host. It is not part of the public API.
//
// A host's ranks share one memory file. Each rank has one inbox in it, which every sender writes
// to, so that memory and the cost of a poll do not grow with the number of ranks. Both ranks copy
// a long message at once, and the receiver can finish it alone if the sender is computing.
//
// It exists only on Linux. Elsewhere the package is empty.
package shm
