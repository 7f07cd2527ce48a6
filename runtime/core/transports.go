package core

import (
	"fmt"

	"github.com/gorun-mpi/gorun/transport"
	"github.com/gorun-mpi/gorun/transport/choose"
)

func (rt *Runtime) openTransports() (err error) {
	info := rt.info
	wanted := info.Settings.Transports
	if info.InProcess && len(wanted) == 0 && info.Memory == nil && !info.Networked {
		wanted = []string{"inproc"} // there is no other process to listen for
	}
	if rt.transports, err = choose.Open(rt.transportConfig(), wanted, info.Networked, rt.engine); err != nil {
		return fmt.Errorf("rank %d on %s: %w", rt.id, info.HostName, err)
	}
	rt.transports.Notice = rt.job.Notice
	return nil
}

func (rt *Runtime) transportConfig() transport.Config {
	info := rt.info
	return transport.Config{
		Self:       rt.id,
		Host:       info.Hosts[info.Rank],
		Secret:     info.Secret,
		Crowded:    info.Crowded,
		Memory:     info.Memory,
		Ancestor:   info.Ancestor,
		Interfaces: info.Settings.Interfaces,
		LowPort:    info.Settings.LowPort,
		HighPort:   info.Settings.HighPort,
		Encrypt:    info.Settings.Encrypt,
	}
}

func (rt *Runtime) connect(peer transport.Peer) (transport.Link, error) {
	process, err := rt.job.Lookup(int(peer))
	if err != nil {
		return nil, err
	}
	link, name, err := rt.transports.Connect(peer, process.Host, process.HostName, process.Card)
	return rt.tracer.meter(link, name), err
}

// explainTransports has rank 0 tell the user about a slow network and, under -v, about all of them.
func (rt *Runtime) explainTransports() {
	info := rt.info
	if info.Rank != 0 || !info.Networked && !info.Settings.Verbose {
		return
	}
	var hosts []choose.Host
	seen := map[int]bool{}
	add := func(id int) {
		// A process that cannot be looked up fails whoever talks to it, with the cause.
		if process, err := rt.job.Lookup(id); err == nil && !seen[process.Host] {
			seen[process.Host], hosts = true, append(hosts, choose.Host{Name: process.HostName, Card: process.Card})
		}
	}
	add(0) // a spawned world may be alone on its host, and still talk to the first
	for rank, host := range info.Hosts {
		if !seen[host] {
			add(info.First + rank)
		}
	}
	for _, text := range rt.transports.Explain(hosts, info.Settings.Verbose) {
		rt.job.Notice(text)
	}
}
