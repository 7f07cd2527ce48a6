package testbed

import (
	"fmt"

	"github.com/gorun-mpi/gorun/internal/testenv"
)

// port is the switch's end of the host's cable.
func (h *Host) port() string { return "to-" + h.Name }

// Limit holds the host's link to a rate, in each direction. The rate counts Ethernet frames.
func (h *Host) Limit(bitsPerSecond int) {
	h.bed.t.Helper()
	testenv.Program(h.bed.t, "tc")
	const shape = `tc qdisc replace dev "$1" root tbf rate "$2"bit burst 128kb limit 4mb`
	h.Sh(shape, "eth0", fmt.Sprint(bitsPerSecond))
	h.bed.hub.Sh(shape, h.port(), fmt.Sprint(bitsPerSecond))
}

// Drop makes the host ignore the incoming packets that match, in the words of nftables,
// such as "tcp dport 5000-5099".
func (h *Host) Drop(match string) {
	h.bed.t.Helper()
	testenv.Program(h.bed.t, "nft")
	h.Sh(`nft "add table inet bed; add chain inet bed in { type filter hook input priority 0; }; add rule inet bed in $1 drop"`, match)
}

// Cut makes the switch lose all packets to and from the host. Nobody is told, not even the host.
func (h *Host) Cut() {
	h.bed.t.Helper()
	h.bed.hub.Sh(`ip link set "$1" nomaster`, h.port())
}

// Mend undoes [Host.Cut].
func (h *Host) Mend() {
	h.bed.t.Helper()
	h.bed.hub.Sh(`ip link set "$1" master switch`, h.port())
}

// AddBridge gives the host an interface that leads nowhere and is listed before eth0,
// such as "docker0" with "172.17.0.1/16".
func (h *Host) AddBridge(name, prefix string) {
	h.bed.t.Helper()
	h.Sh(`for index in $(seq 20 99); do ip link add "$1" index $index type bridge && break; done
		ip link add "$1-in" master "$1" up type veth peer name "$1-out"
		ip link set "$1-out" up
		ip address add "$2" dev "$1"
		ip link set "$1" up`, name, prefix)
}
