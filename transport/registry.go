package transport

import (
	"cmp"
	"os"
	"slices"
	"sync"
)

// Driver describes a transport.
type Driver struct {
	Name string // as users write it after --transport

	// Preference orders the transports that can reach a peer; the highest is used.
	// TCP has 10, fabric 50, shared memory 90 and inproc 100.
	Preference int

	// Network marks a transport between hosts. A job on one host opens it only if it must.
	Network bool

	// Open returns this process's endpoint, or an error that says why there can be none,
	// at best an [*Unavailable].
	Open func(config Config, sink Sink) (Endpoint, error)
}

// Config is what a transport is told about its process and job.
type Config struct {
	Self    Peer
	Host    int      // equal for processes that share a host
	Secret  [32]byte // known to the job's processes and to nobody else
	Crowded bool     // the host has more ranks than CPUs

	Memory   *os.File // a memory file, at first empty, that the host's ranks share; may be nil
	Ancestor int      // a process from which all of the host's ranks descend; 0 if unknown

	Interfaces        []string // names or CIDR prefixes to keep to; empty means any
	LowPort, HighPort int      // the ports to keep to; zeros mean any
	Encrypt           string   // "auto", "always" or "never"
}

// Remote describes the peer at the other end of a new link.
type Remote struct {
	Peer     Peer
	Host     int
	HostName string
	Address  []byte // from the peer's endpoint of the same transport
}

// Unavailable says why a transport cannot be used here, and what would change that.
type Unavailable struct {
	Reason string
	Remedy string
}

// Error returns the reason alone.
func (u *Unavailable) Error() string { return u.Reason }

var registry struct {
	sync.Mutex
	drivers []Driver
}

// Register makes a transport available to jobs that start afterwards. It panics if the name is taken.
func Register(driver Driver) {
	registry.Lock()
	defer registry.Unlock()
	if slices.ContainsFunc(registry.drivers, func(d Driver) bool { return d.Name == driver.Name }) {
		panic("transport: " + driver.Name + " is registered twice")
	}
	registry.drivers = append(registry.drivers, driver)
	slices.SortStableFunc(registry.drivers, func(a, b Driver) int { return cmp.Compare(b.Preference, a.Preference) })
}

// Drivers returns the registered transports, the most preferred first.
func Drivers() []Driver {
	registry.Lock()
	defer registry.Unlock()
	return slices.Clone(registry.drivers)
}
