package tcp

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"

	"github.com/gorun-mpi/gorun/internal/network"
	"github.com/gorun-mpi/gorun/transport"
)

// maxOffered keeps an endpoint's address short on a host with hundreds of container interfaces.
const maxOffered = 16

var loopback = netip.AddrFrom4([4]byte{127, 0, 0, 1})

// listen chooses the addresses to offer and opens the listener.
func (e *endpoint) listen() (err error) {
	if e.own, err = network.Addresses(nil); err != nil {
		return err
	}
	if e.offered, err = network.Addresses(e.config.Interfaces); err != nil {
		return &transport.Unavailable{Reason: err.Error(), Remedy: "Give --iface a name or a subnet that every host has."}
	}
	e.offered = slices.DeleteFunc(e.offered, func(a network.Address) bool { return a.Prefix.Addr().IsLoopback() })
	e.offered = e.offered[:min(len(e.offered), maxOffered)]
	host := ""
	if len(e.offered) == 0 {
		host = loopback.String()
	}
	if e.listener, err = network.Listen(host, e.config.LowPort, e.config.HighPort); err != nil {
		return &transport.Unavailable{Reason: err.Error(), Remedy: "Each rank on a host needs one free port within --ports."}
	}
	if e.config.HighPort != 0 {
		if e.dialer, err = network.DialerFrom(e.listener); err != nil {
			return errors.Join(err, e.listener.Close())
		}
	}
	return nil
}

// Address lists where the endpoint listens, as text: loopback, and then the best address first.
func (e *endpoint) Address() []byte {
	port := addrPort(e.listener.Addr()).Port()
	text := netip.AddrPortFrom(loopback, port).AppendTo(nil)
	for _, address := range e.offered {
		text = netip.AddrPortFrom(address.Prefix.Addr(), port).AppendTo(append(text, ' '))
	}
	return text
}

func parseAddress(text []byte) ([]netip.AddrPort, error) {
	var all []netip.AddrPort
	for word := range strings.SplitSeq(string(text), " ") {
		address, err := netip.ParseAddrPort(word)
		if err != nil || len(all) > maxOffered {
			return nil, fmt.Errorf("malformed TCP address %.100q", text)
		}
		all = append(all, address)
	}
	return all, nil
}

// targets returns the addresses at which to try a peer, the most promising first.
func (e *endpoint) targets(to transport.Remote) ([]netip.AddrPort, error) {
	all, err := parseAddress(to.Address)
	if err != nil {
		return nil, err
	}
	// An address that this host has too, as docker0's often is, leads back here. If all of them
	// do, the two hosts are containers or aliases on one network stack.
	foreign := slices.DeleteFunc(slices.Clone(all[1:]), func(target netip.AddrPort) bool {
		return slices.ContainsFunc(e.own, func(a network.Address) bool { return a.Prefix.Addr() == target.Addr() })
	})
	if to.Host == e.config.Host || len(foreign) == 0 {
		return all[:1], nil
	}
	slices.SortStableFunc(foreign, func(a, b netip.AddrPort) int { return cmp.Compare(e.hops(a), e.hops(b)) })
	return foreign, nil
}

// hops is 0 for an address on one of this host's subnets, and 1 for one behind a router.
func (e *endpoint) hops(target netip.AddrPort) int {
	if slices.ContainsFunc(e.offered, func(a network.Address) bool { return a.Prefix.Contains(target.Addr()) }) {
		return 0
	}
	return 1
}

// offers reports whether peers were invited to dial an address.
func (e *endpoint) offers(address netip.Addr) bool {
	return address == loopback || slices.ContainsFunc(e.offered, func(a network.Address) bool { return a.Prefix.Addr() == address })
}

// encrypts reports whether this end wants TLS with a peer at an address.
func (e *endpoint) encrypts(peer netip.Addr) bool {
	return e.config.Encrypt == "always" || e.config.Encrypt != "never" && network.IsPublic(peer)
}

// Describe names the interfaces in use, and says when traffic over them is encrypted.
func (e *endpoint) Describe() string {
	if len(e.offered) == 0 {
		return e.describe("loopback", loopback)
	}
	var names []string
	for i, a := range e.offered {
		if !slices.ContainsFunc(e.offered[:i], func(b network.Address) bool { return b.Interface == a.Interface }) {
			names = append(names, e.describe(a.Interface, a.Prefix.Addr()))
		}
	}
	return strings.Join(names, " or ")
}

func (e *endpoint) describe(name string, address netip.Addr) string {
	switch {
	case !e.encrypts(address):
		return name
	case e.config.Encrypt == "always":
		return name + " (encrypted)"
	}
	return name + " (encrypted, as its address is public)"
}

// addrPort undoes the IPv6 form in which a socket that serves both families reports IPv4.
func addrPort(address net.Addr) netip.AddrPort {
	a := address.(*net.TCPAddr).AddrPort()
	return netip.AddrPortFrom(a.Addr().Unmap(), a.Port())
}
