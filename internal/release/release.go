// Package release stores a word after all earlier reads and writes, without making later ones wait.
// It is not part of the public API.
//
// Go's atomic store does both, and on amd64 stalls until the word's cache line has arrived.
// These must not be used where a later load has to see another CPU's earlier store.
package release
