package fabric

import (
	"cmp"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/gorun-mpi/gorun/internal/network"
	"github.com/gorun-mpi/gorun/transport"
)

const (
	providerVariable = "GORUN_FABRIC_PROVIDER"

	// minLockable covers gorun's buffers and the provider's, which it locks as peers connect.
	minLockable = 64 << 20
)

// hardware lists the providers that drive a device: Slingshot, EFA, Omni-Path, InfiniBand and RoCE.
// Those for one kind of device come before verbs, which many of them also offer, but more slowly.
var hardware = []string{"cxi", "efa", "opx", "psm2", "verbs;ofi_rxm"}

// openBest opens the first device that works, of the best provider that has one.
func openBest(config transport.Config) (*device, error) {
	providers := hardware
	if named := os.Getenv(providerVariable); named != "" {
		providers = []string{named}
	}
	if err := precheck(config, providers[0]); err != nil {
		return nil, err
	}
	if err := load(); err != nil {
		return nil, err
	}
	var failure error
	for _, provider := range providers {
		list := offers(provider)
		for _, offer := range shortlist(list, config.Interfaces, drivesDevice(provider)) {
			d, err := openDevice(offer)
			if err == nil {
				call(library.freeInfo, at(list))
				return d, nil
			}
			failure = cmp.Or(failure, fmt.Errorf("cannot open %s: %w", offer.describe(), err))
		}
		call(library.freeInfo, at(list))
	}
	failure = cmp.Or(failure, fmt.Errorf("libfabric offers nothing by %s", strings.Join(providers, ", ")))
	return nil, &transport.Unavailable{
		Reason: failure.Error(),
		Remedy: "FI_LOG_LEVEL=warn makes libfabric say more. InfiniBand and RoCE need an IP address on the device's interface.",
	}
}

func drivesDevice(provider string) bool {
	core, _, _ := strings.Cut(provider, ";")
	return !slices.Contains([]string{"tcp", "net", "sockets", "udp"}, core)
}

// precheck finds the usual obstacles without loading libfabric, which takes a third of a second.
func precheck(config transport.Config, provider string) error {
	unavailable := func(reason, remedy string) error { return &transport.Unavailable{Reason: reason, Remedy: remedy} }
	if config.Encrypt == "always" {
		return unavailable("--encrypt always rules it out", "gorun encrypts only TCP.")
	}
	if strings.HasPrefix(provider, "shm") {
		return unavailable("libfabric's shm provider takes over signals", "gorun has shared memory of its own.")
	}
	if !drivesDevice(provider) {
		return nil
	}
	ports, _ := filepath.Glob("/sys/class/infiniband/*/ports/*/state")
	slingshot, _ := filepath.Glob("/sys/class/cxi/*")
	switch {
	case len(slingshot) > 0:
	case len(ports) == 0:
		return unavailable("no device", "If the host has one, load its driver; `rdma link` should list it.")
	case !slices.ContainsFunc(ports, active):
		return unavailable("no port is active", "Check the cable and, on InfiniBand, the subnet manager; `rdma link` shows the state.")
	}
	if limit := lockable(); limit < minLockable {
		return unavailable(fmt.Sprintf("`ulimit -l` allows %d KiB of locked memory, and it needs %d", limit>>10, minLockable>>10),
			"Set memlock to unlimited in /etc/security/limits.conf, in the scheduler's service, or by `docker run --ulimit memlock=-1`.")
	}
	return nil
}

func active(stateFile string) bool {
	state, _ := os.ReadFile(stateFile)
	return strings.Contains(string(state), "ACTIVE")
}

// offers returns a provider's list of reliable endpoints that can send and read, or nil.
func offers(provider string) *info {
	hints := foreign[info](call(library.dupInfo, 0))
	if hints == nil {
		return nil
	}
	defer call(library.freeInfo, at(hints))
	hints.caps = fiMsg | fiSend | fiRecv | fiRMA | fiRead | fiRemoteRead
	hints.mode = fiContext | fiContext2
	hints.endpoint.kind = fiEPRDM
	hints.domain.threading = fiThreadDomain
	hints.domain.resources = fiRMEnabled
	hints.domain.mrMode = fiMRLocal | fiMRVirtAddr | fiMRAllocated | fiMRProvKey | fiMREndpoint

	var pinner runtime.Pinner
	defer pinner.Unpin()
	name := &[]byte(provider + "\x00")[0]
	pinner.Pin(name)
	hints.fabric.provider = name
	var list *info
	call(library.getInfo, apiVersion(), 0, 0, 0, at(hints), uintptr(unsafe.Pointer(&list)))
	hints.fabric.provider = nil // or libfabric would free it
	return list
}

// shortlist orders offers as TCP orders its addresses. A provider over sockets is bound by
// --iface. A device is only preferred by it, since the flag often names a slower network for TCP.
func shortlist(list *info, interfaces []string, device bool) []*info {
	addresses, _ := network.Addresses(interfaces) // TCP reports a name that matches nothing
	place := func(offer *info) int {
		i := slices.IndexFunc(addresses, func(a network.Address) bool { return a.Prefix.Addr() == offer.ip() })
		if i < 0 {
			return len(addresses)
		}
		return i
	}
	var kept []*info
	for offer := list; offer != nil; offer = offer.next {
		if device || place(offer) < len(addresses) {
			kept = append(kept, offer)
		}
	}
	slices.SortStableFunc(kept, func(a, b *info) int { return cmp.Compare(place(a), place(b)) })
	return kept
}

// ip returns the address that an offer is bound to, if it is of that kind.
func (i *info) ip() netip.Addr {
	switch {
	case i.addressFormat == fiSockaddrIn && i.sourceLength >= unix.SizeofSockaddrInet4:
		return netip.AddrFrom4((*unix.RawSockaddrInet4)(unsafe.Pointer(i.source)).Addr)
	case i.addressFormat == fiSockaddrIn6 && i.sourceLength >= unix.SizeofSockaddrInet6:
		return netip.AddrFrom16((*unix.RawSockaddrInet6)(unsafe.Pointer(i.source)).Addr)
	}
	return netip.Addr{}
}

func (i *info) describe() string {
	return fmt.Sprintf("%s (%s)", unix.BytePtrToString(i.domain.name), unix.BytePtrToString(i.fabric.provider))
}
