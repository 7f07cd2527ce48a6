// Package abi holds the constants of the MPI standard ABI, which are the ones that the Go core
// works with whichever library a program is linked against. It is not part of the public API.
package abi

//go:generate go run ../generate constants.go ../../../docs/compatibility.md
