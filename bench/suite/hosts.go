package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"testing"

	"github.com/gorun-mpi/gorun/internal/testbed"
)

// startHosts gives the contest hosts in namespaces of this machine, and returns how to run on them.
// A rate other than zero limits every link.
func (c *contest) startHosts(options testbed.Options, bitsPerSecond int) (_ network, err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case bedFailure:
			err = cause
		default:
			panic(cause)
		}
	}()
	options.Expose = []string{c.work, c.prefix}
	if _, err := os.Stat(c.peersFolder); err == nil {
		options.Expose = append(options.Expose, c.peersFolder)
	}
	c.bed = testbed.New(bedOwner{contest: c}, options)
	for _, host := range c.bed.Hosts {
		if bitsPerSecond > 0 {
			host.Limit(bitsPerSecond)
		}
	}
	hosts := c.bed.Names(fmt.Sprint(":", c.size/len(c.bed.Hosts)))
	return network{
		gorun: "-H " + hosts + " --transport shm,tcp",
		// Open MPI takes each host for a machine of its own, so it must be told that they share CPUs.
		openMPI: "-H " + hosts + " --bind-to none --mca mpi_yield_when_idle 1 --mca pml ob1 --mca btl self,vader,tcp",
		mpich:   "-hosts " + hosts + " -genv MPIR_CVAR_CH4_NETMOD ofi -genv FI_PROVIDER tcp",
	}, nil
}

// acrossHosts runs on three hosts, which launchers reach by ssh.
func (c *contest) acrossHosts() ([]entrant, error) {
	n, err := c.startHosts(testbed.Options{}, 0)
	if err != nil {
		return nil, err
	}
	return over(n)(c)
}

// limitedLinks sets an Allreduce beside the least time in which its bytes can cross the links:
// each of p hosts must send 2(p-1)/p of the buffer.
func (c *contest) limitedLinks() ([]entrant, error) {
	const (
		bitsPerSecond = 1e9
		framing       = 1514.0 / 1448 // an Ethernet frame over the TCP payload in it
	)
	n, err := c.startHosts(testbed.Options{}, bitsPerSecond)
	if err != nil {
		return nil, err
	}
	link := entrant{linkRate, floor, func() (figures, error) {
		w, p := c.workloads[0], float64(c.size)
		return figures{w: 2 * (p - 1) / p * float64(8*w.bytes) * framing / bitsPerSecond * 1e6}, nil
	}}
	return []entrant{c.inGo(goSlices, n, "slices"), c.inC(c.peers[0], n, "plain"), link}, nil
}

func (c *contest) manyHosts() ([]entrant, error) {
	n, err := c.startHosts(testbed.Options{Hosts: c.size, NoSSH: true}, 0)
	if err != nil {
		return nil, err
	}
	n[gorun] += " --ssh " + testbed.Rsh
	return []entrant{c.inGo(goSlices, n, "slices")}, nil
}

type bedFailure struct{ error }

// A bedOwner is as much of a test as package testbed uses.
type bedOwner struct {
	testing.TB
	contest *contest
}

func (o bedOwner) Helper()                        {}
func (o bedOwner) Context() context.Context       { return o.contest.ctx }
func (o bedOwner) Cleanup(f func())               { o.contest.cleanups = append(o.contest.cleanups, f) }
func (o bedOwner) Errorf(format string, a ...any) { o.contest.say(format, a...) }
func (o bedOwner) Fatalf(format string, a ...any) { panic(bedFailure{fmt.Errorf(format, a...)}) }
func (o bedOwner) Skip(a ...any)                  { panic(bedFailure{errors.New(fmt.Sprint(a...))}) }
