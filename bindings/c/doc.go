// Package c holds the tests of the C library, which run real programs on a built installation.
// README.md describes the packages beneath it. It is not part of the public API.
package c
