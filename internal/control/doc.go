// Package control is the protocol that gorun, its agents and the ranks speak among themselves.
// It is not part of the public API.
//
// gorun has one byte stream to the agent of each host, and each rank has a unix socket to its agent.
// Both carry the same messages. An agent acts on those that name no process, and passes the rest on.
package control
