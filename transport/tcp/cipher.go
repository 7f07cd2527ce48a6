package tcp

import (
	"bytes"
	"crypto/tls"
	"errors"
	"net"
	"os"
	"sync"

	"github.com/gorun-mpi/gorun/internal/network"
)

// maxSealed is how much is encrypted for one write: four whole TLS records.
const maxSealed = 64 << 10

// cipher is a wire that encrypts. crypto/tls can resume a read that timed out but not a write,
// so its output goes to a buffer, and bytes count as written only when their ciphertext has left.
type cipher struct {
	session *tls.Conn
	carrier carrier
	plain   []byte // gathers a write, so that a prefix and its payload share a TLS record
	owed    int    // the bytes whose ciphertext is in the carrier
}

// carrier lies under the TLS session: the connection during the handshake, then a bare socket.
type carrier struct {
	net.Conn
	socket   socket
	detached bool

	mu     sync.Mutex // reading can produce an alert while the timer flushes
	output bytes.Buffer
}

func newCipher(conn net.Conn, key [32]byte, server bool) (*cipher, error) {
	config, err := network.TLSConfig(key)
	if err != nil {
		return nil, err
	}
	c := &cipher{carrier: carrier{Conn: conn}}
	if server {
		c.session = tls.Server(&c.carrier, config)
	} else {
		c.session = tls.Client(&c.carrier, config)
	}
	return c, c.session.Handshake()
}

func (c *cipher) over(socket socket) wire {
	c.carrier.socket, c.carrier.detached = socket, true
	return c
}

func (c *cipher) read(first, second []byte) (int, error) {
	total := 0
	for _, room := range [][]byte{first, second} {
		for len(room) > 0 {
			n, err := c.session.Read(room)
			room, total = room[n:], total+n
			if err == nil {
				continue
			}
			if total > 0 || errors.Is(err, os.ErrDeadlineExceeded) {
				err = nil // a real failure recurs on the next read
			}
			return total, err
		}
	}
	return total, nil
}

func (c *cipher) write(parts [3][]byte) (int, error) {
	if c.owed == 0 {
		c.plain = c.plain[:0]
		for _, part := range parts {
			c.plain = append(c.plain, part[:min(len(part), maxSealed-len(c.plain))]...)
		}
		var err error
		if c.owed, err = c.session.Write(c.plain); err != nil {
			return 0, err
		}
	}
	if drained, err := c.carrier.drain(); !drained {
		return 0, err
	}
	n := c.owed
	c.owed = 0
	return n, nil
}

func (c *carrier) drain() (bool, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	n, err := c.socket.write([3][]byte{c.output.Bytes()})
	c.output.Next(n)
	return c.output.Len() == 0, err
}

func (c *carrier) Read(p []byte) (int, error) {
	if !c.detached {
		return c.Conn.Read(p)
	}
	n, err := c.socket.read(nil, p)
	if n == 0 && err == nil {
		err = os.ErrDeadlineExceeded
	}
	return n, err
}

func (c *carrier) Write(p []byte) (int, error) {
	if !c.detached {
		return c.Conn.Write(p)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.output.Write(p)
}
