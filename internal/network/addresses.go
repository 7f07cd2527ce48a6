package network

import (
	"cmp"
	"fmt"
	"net"
	"net/netip"
	"os"
	"slices"
	"strconv"
	"strings"
)

// Address is one of this host's addresses.
type Address struct {
	Prefix    netip.Prefix // the address itself, with the length of its subnet
	Interface string
	Speed     int // in Mbit/s; 0 if unknown
}

// Addresses returns the addresses of the interfaces that are up, the most promising first and
// loopback last. If keep has names, addresses or CIDR prefixes, an address must match one.
func Addresses(keep []string) ([]Address, error) {
	interfaces, err := net.Interfaces()
	if err != nil {
		return nil, err
	}
	var all []Address
	for _, device := range interfaces {
		if device.Flags&net.FlagUp == 0 {
			continue
		}
		assigned, err := device.Addrs()
		if err != nil {
			return nil, err
		}
		for _, address := range assigned {
			// A link-local address means nothing to a peer without the peer's own name for the link.
			prefix, err := netip.ParsePrefix(address.String())
			if err == nil && !prefix.Addr().IsLinkLocalUnicast() {
				all = append(all, Address{prefix, device.Name, speed(device.Name)})
			}
		}
	}
	slices.SortStableFunc(all, func(a, b Address) int {
		return cmp.Or(cmp.Compare(a.tier(), b.tier()), cmp.Compare(b.Speed, a.Speed),
			cmp.Compare(a.Prefix.Addr().BitLen(), b.Prefix.Addr().BitLen()))
	})
	kept := slices.DeleteFunc(slices.Clone(all), func(a Address) bool { return !a.Matches(keep) })
	if len(kept) == 0 {
		return nil, fmt.Errorf("no interface matches %q; this host has %v", strings.Join(keep, ","), all)
	}
	return kept, nil
}

// Matches reports whether keep is empty, or has a's interface, its address or a prefix around it.
func (a Address) Matches(keep []string) bool {
	return len(keep) == 0 || slices.ContainsFunc(keep, func(word string) bool {
		prefix, err := netip.ParsePrefix(word)
		return word == a.Interface || word == a.Prefix.Addr().String() || err == nil && prefix.Contains(a.Prefix.Addr())
	})
}

func (a Address) String() string { return a.Interface + "=" + a.Prefix.String() }

func (a Address) tier() int {
	switch address := a.Prefix.Addr(); {
	case address.IsLoopback():
		return 2
	case IsPublic(address):
		return 1
	}
	return 0
}

// IsPublic reports whether traffic to an address may cross networks that belong to others.
func IsPublic(address netip.Addr) bool { return !address.IsLoopback() && !address.IsPrivate() }

// speed is known only on Linux, and there not for every kind of interface.
func speed(name string) int {
	text, _ := os.ReadFile("/sys/class/net/" + name + "/speed")
	megabits, _ := strconv.Atoi(strings.TrimSpace(string(text)))
	return max(megabits, 0)
}
