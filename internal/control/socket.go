package control

import (
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"os"
	"strings"
	"syscall"
)

// The descriptors with which a lone process starts the gorun that adopts it.
const (
	AdoptedLine   = 3
	AdoptedMemory = 4
)

// Listen opens a local socket for some purpose, under a name that no one could have taken first.
func Listen(purpose string) (*net.UnixListener, error) {
	name := fmt.Sprintf("%s%d-%s", socketPrefix(purpose), os.Getpid(), rand.Text()[:12])
	return net.ListenUnix("unix", &net.UnixAddr{Net: "unix", Name: name})
}

// Listener is a process that listens on a local socket.
type Listener struct {
	PID     int
	Address string
}

// Listeners finds this user's processes that listen for some purpose.
func Listeners(purpose string) (found []Listener, err error) {
	addresses, err := listeningAddresses(purpose)
	for _, address := range addresses {
		listener := Listener{Address: address}
		if _, err := fmt.Sscanf(strings.TrimPrefix(address, socketPrefix(purpose)), "%d-", &listener.PID); err == nil {
			found = append(found, listener)
		}
	}
	return found, err
}

// Accept returns the next connection from a process of this user.
func Accept(listener *net.UnixListener) (*net.UnixConn, error) {
	for {
		socket, err := listener.AcceptUnix()
		if err != nil || checkUser(socket) == nil {
			return socket, err
		}
		socket.Close()
	}
}

// Dial connects to a local socket of this user.
func Dial(address string) (*net.UnixConn, error) {
	socket, err := net.DialUnix("unix", nil, &net.UnixAddr{Net: "unix", Name: address})
	if err != nil {
		return nil, err
	}
	if err := checkUser(socket); err != nil {
		socket.Close()
		return nil, err
	}
	return socket, nil
}

func checkUser(socket *net.UnixConn) error {
	raw, err := socket.SyscallConn()
	if err != nil {
		return err
	}
	var user int
	var userErr error
	err = raw.Control(func(fd uintptr) { user, userErr = peerUser(int(fd)) })
	if err = errors.Join(err, userErr); err == nil && user != os.Geteuid() {
		return fmt.Errorf("the socket belongs to user %d", user)
	}
	return err
}

// SendMemory opens a rank's line: it passes the host's memory file, which may be nil.
func SendMemory(socket *net.UnixConn, memory *os.File) error {
	var rights []byte
	if memory != nil {
		rights = syscall.UnixRights(int(memory.Fd()))
	}
	_, _, err := socket.WriteMsgUnix([]byte{0}, rights, nil)
	return err
}

// ReceiveMemory takes what SendMemory sent.
func ReceiveMemory(socket *net.UnixConn) (*os.File, error) {
	rights := make([]byte, syscall.CmsgSpace(4))
	_, length, _, _, err := socket.ReadMsgUnix(make([]byte, 1), rights)
	if err != nil {
		return nil, err
	}
	messages, err := syscall.ParseSocketControlMessage(rights[:length])
	if err != nil || len(messages) == 0 {
		return nil, err
	}
	descriptors, err := syscall.ParseUnixRights(&messages[0])
	if err != nil || len(descriptors) == 0 {
		return nil, err
	}
	return os.NewFile(uintptr(descriptors[0]), "gorun"), nil
}
