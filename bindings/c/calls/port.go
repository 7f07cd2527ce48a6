package calls

import (
	"os"
	"syscall"

	"github.com/gorun-mpi/gorun/bindings/c/abi"
	"github.com/gorun-mpi/gorun/runtime/bootstrap"
)

// OpenPort returns a name by which other groups of this job can connect to this process.
func OpenPort(_ *Info, port Text) (err error) {
	NotNull(&err, int(port), "port")
	port.put(rt.OpenPort(), native("MPI_MAX_PORT_NAME"))
	return err
}

// ClosePort has nothing to release.
func ClosePort(string) error { return nil }

// CommAccept joins c to the next group that connects to a port.
func CommAccept(port Address, _ *Info, root int, c *Comm) (*Comm, error) {
	if err := c.checkMeeting(root); err != nil {
		return nil, err
	}
	return c.offspring(c.core.Accept(host, root, c.portAt(port, root)))
}

// CommConnect joins c to the group that accepts on a port.
func CommConnect(port Address, _ *Info, root int, c *Comm) (*Comm, error) {
	if err := c.checkMeeting(root); err != nil {
		return nil, err
	}
	return c.offspring(c.core.Connect(host, root, c.portAt(port, root)))
}

// portAt reads a port's name, which only the root need give.
func (c *Comm) portAt(port Address, root int) string {
	if port == 0 || c.core.Rank() != root {
		return ""
	}
	return port.text()
}

// CommJoin joins this process to the one of the same job at the other end of a socket.
func CommJoin(socket int) (*Comm, error) {
	duplicate, err := syscall.Dup(socket)
	if err != nil {
		return nil, fail(abi.ErrArg, "descriptor %d: %w", socket, err)
	}
	stream := os.NewFile(uintptr(duplicate), "the socket")
	defer stream.Close()
	return self.offspring(rt.Join(host, stream))
}

// PublishName lets the job's processes find a port by the name of a service.
func PublishName(service string, _ *Info, port string) error {
	return classed(abi.ErrService, bootstrap.PublishName(job, service, port))
}

// UnpublishName undoes PublishName.
func UnpublishName(service string, _ *Info, _ string) error {
	return classed(abi.ErrService, bootstrap.UnpublishName(job, service))
}

// LookupName returns a service's port.
func LookupName(service string, _ *Info, text Text) error {
	port, err := bootstrap.LookupName(job, service)
	text.put(port, native("MPI_MAX_PORT_NAME"))
	return classed(abi.ErrName, err)
}

// classed gives an error, if there is one, a class.
func classed(class int, err error) error {
	if err == nil {
		return nil
	}
	return fail(class, "%w", err)
}
