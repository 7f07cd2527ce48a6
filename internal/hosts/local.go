package hosts

import (
	"cmp"
	"net"
	"net/netip"
	"os"
	"slices"
	"strings"
	"sync"
)

var ownName = sync.OnceValue(func() string {
	name, _ := os.Hostname()
	return cmp.Or(name, "localhost")
})

var ownAddresses = sync.OnceValue(func() []net.Addr {
	addresses, _ := net.InterfaceAddrs() // without them, this machine is reached like any other
	return addresses
})

// IsLocal reports whether a name plainly means this machine and this user. It asks no name server.
func IsLocal(name string) bool {
	if address, err := netip.ParseAddr(name); err == nil {
		return address.IsLoopback() || slices.ContainsFunc(ownAddresses(), func(own net.Addr) bool {
			prefix, ok := own.(*net.IPNet)
			return ok && prefix.IP.Equal(address.AsSlice())
		})
	}
	if strings.Contains(name, "@") {
		return false
	}
	full, short := spellings(name)
	ownFull, ownShort := spellings(ownName())
	return full == "localhost" || full == ownFull || full == ownShort || short == ownFull
}
