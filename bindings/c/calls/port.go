package calls

import (
	"os"
	"syscall"

	"github.com/gorun-mpi/gorun/bindings/c/abi"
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
