package ctest

import (
	"testing"

	"github.com/gorun-mpi/gorun/internal/testbed"
)

// BedPrefix is where the hosts of a [NewBed] have the installation. gorun would not trust one under /tmp.
const BedPrefix = "/run/installation"

// NewBed returns hosts that see the repository and have the installation.
func NewBed(t testing.TB, options testbed.Options) *testbed.Bed {
	t.Helper()
	prefix := Prefix(t)
	options.Expose = append(options.Expose, Root())
	bed := testbed.New(t, options)
	for _, host := range bed.Hosts {
		host.Sh(`mkdir "$2"; mount --bind "$1" "$2"`, prefix, BedPrefix)
	}
	bed.Hosts[0].Sh(`ln -s "$1"/bin/* "$2"`, BedPrefix, testbed.Bin)
	return bed
}
