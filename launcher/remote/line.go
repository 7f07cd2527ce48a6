package remote

import (
	"bufio"
	"bytes"
	"cmp"
	"crypto/ecdh"
	"crypto/sha256"
	"crypto/tls"
	"encoding/base64"
	"encoding/hex"
	"io"
	"net"

	"github.com/gorun-mpi/gorun/internal/network"
)

// How the lines on a carrier's streams begin. Any other line is a login script's, and is skipped.
const (
	sendMark  = "gorun:send "  // from start.sh, with `uname -sm`: send the binary, as it is
	helloMark = "gorun:hello " // from the agent, with its public key
	dataMark  = "gorun:"       // from then on, in both directions, with base64
)

// textConn carries bytes as lines of text, because srun holds back a line until it ends and qrsh
// does not pass all bytes unchanged.
type textConn struct {
	net.Conn // nil: TLS needs only Read and Write
	lines    *bufio.Scanner
	output   io.Writer

	decoded, unread, encoded []byte
}

func newTextConn(input io.Reader, output io.Writer) *textConn {
	const longestLine = 1 << 20 // a TLS record takes 22 KiB
	lines := bufio.NewScanner(input)
	lines.Buffer(make([]byte, 64<<10), longestLine)
	lines.Split(func(data []byte, _ bool) (int, []byte, error) { return bufio.ScanLines(data, false) })
	return &textConn{lines: lines, output: output}
}

// readLine returns a whole line, which is valid until the next call.
func (c *textConn) readLine() ([]byte, error) {
	if !c.lines.Scan() {
		return nil, cmp.Or(c.lines.Err(), io.EOF)
	}
	return c.lines.Bytes(), nil
}

func (c *textConn) Read(buffer []byte) (int, error) {
	for len(c.unread) == 0 {
		line, err := c.readLine()
		if err != nil {
			return 0, err
		}
		if _, text, marked := bytes.Cut(line, []byte(dataMark)); marked {
			if c.decoded, err = base64.StdEncoding.AppendDecode(c.decoded[:0], text); err != nil {
				return 0, err
			}
			c.unread = c.decoded
		}
	}
	n := copy(buffer, c.unread)
	c.unread = c.unread[n:]
	return n, nil
}

func (c *textConn) Write(data []byte) (int, error) {
	c.encoded = base64.StdEncoding.AppendEncode(append(c.encoded[:0], dataMark...), data)
	c.encoded = append(c.encoded, '\n')
	if _, err := c.output.Write(c.encoded); err != nil {
		return 0, err
	}
	return len(data), nil
}

func publicText(key *ecdh.PrivateKey) string { return hex.EncodeToString(key.PublicKey().Bytes()) }

// secure runs TLS under a secret that the two ends derive from each other's public keys.
// So no secret is ever on a command line or in a stream, and an agent obeys only the gorun whose
// key it was started with.
func secure(conn net.Conn, role func(net.Conn, *tls.Config) *tls.Conn, own *ecdh.PrivateKey, peerText string) (*tls.Conn, error) {
	peerBytes, err := hex.DecodeString(peerText)
	if err != nil {
		return nil, err
	}
	peer, err := ecdh.X25519().NewPublicKey(peerBytes)
	if err != nil {
		return nil, err
	}
	shared, err := own.ECDH(peer)
	if err != nil {
		return nil, err
	}
	config, err := network.TLSConfig(sha256.Sum256(shared))
	if err != nil {
		return nil, err
	}
	secured := role(conn, config)
	return secured, secured.Handshake()
}

// stream is one end of the line between gorun and an agent.
type stream struct {
	io.Reader
	io.Writer
	io.Closer
}
