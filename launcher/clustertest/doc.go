// Package clustertest holds the tests and benchmarks of whole jobs across hosts, on test beds.
// It is not part of the public API.
package clustertest
