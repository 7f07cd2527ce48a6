// Package network holds what all of a job's sockets have in common: which addresses and ports
// they may use, and how a shared secret encrypts them. It is not part of the public API.
package network

import (
	"errors"
	"fmt"
	"net"
	"strconv"
	"syscall"

	"github.com/libp2p/go-reuseport"
)

// Listen listens on the first free port from low to high, or on any port if both are zero.
// An empty host means every address.
func Listen(host string, low, high int) (*net.TCPListener, error) {
	for port := low; port <= high; port++ {
		listener, err := net.Listen("tcp", net.JoinHostPort(host, strconv.Itoa(port)))
		if errors.Is(err, syscall.EADDRINUSE) {
			continue
		}
		if err != nil {
			return nil, err
		}
		return listener.(*net.TCPListener), nil
	}
	return nil, fmt.Errorf("every port from %d to %d is in use", low, high)
}

// DialerFrom returns a dialer whose connections leave from the listener's port. The port becomes
// shareable only now that it is bound, so that another job's Listen can never share the listener.
func DialerFrom(listener *net.TCPListener) (net.Dialer, error) {
	raw, err := listener.SyscallConn()
	if err == nil {
		err = reuseport.Control("tcp", "", raw)
	}
	from := &net.TCPAddr{Port: listener.Addr().(*net.TCPAddr).Port}
	return net.Dialer{LocalAddr: from, Control: reuseport.Control}, err
}
