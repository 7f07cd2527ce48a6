// Package cpu lets processes that wait for each other take turns. It is not part of the public API.
package cpu
