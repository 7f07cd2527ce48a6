// Package control is the protocol that gorun, its agents and the ranks speak among themselves.
// It is not part of the public API.
package control
