package tcp

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net/netip"

	"github.com/gorun-mpi/gorun/transport"
)

// hello opens a connection from each end, and each end then sends a keyed hash of both hellos.
// The exchange is symmetric because under --ports two crossing dials can make one connection.
type hello struct {
	Protocol [8]byte
	From     transport.Peer
	Nonce    [32]byte
	Encrypt  bool

	// Where the sender dialled; zeros if it accepted. The receiver must be at that very
	// address, so a stranger cannot pass a handshake on from a listener of its own.
	Address [16]byte
	Port    uint16
}

var protocol = [8]byte{'g', 'o', 'r', 'u', 'n', 't', 'c', '1'}

var errStranger = errors.New("what answers there is not a process of this job")

// handshake is one end's part in proving job and rank.
type handshake struct {
	secret  [32]byte
	self    transport.Peer
	local   netip.AddrPort
	dialled netip.AddrPort // invalid if this end accepted
	encrypt bool
}

// introduction is what a handshake establishes.
type introduction struct {
	peer    transport.Peer
	encrypt bool     // either end asked for it
	key     [32]byte // a secret for this connection alone
}

func (h handshake) run(conn io.ReadWriter) (introduction, error) {
	mine := hello{Protocol: protocol, From: h.self, Encrypt: h.encrypt, Address: h.dialled.Addr().As16(), Port: h.dialled.Port()}
	rand.Read(mine.Nonce[:])
	theirs, err := h.exchange(conn, mine)
	if err != nil {
		return introduction{}, err
	}
	proof, wanted := h.digest("proof", mine, theirs), h.digest("proof", theirs, mine)
	if _, err := conn.Write(proof[:]); err != nil {
		return introduction{}, err
	}
	if _, err := io.ReadFull(conn, proof[:]); err != nil || !hmac.Equal(proof[:], wanted[:]) {
		return introduction{}, errStranger
	}
	met := introduction{peer: theirs.From, encrypt: mine.Encrypt || theirs.Encrypt}
	if mine.From > theirs.From {
		mine, theirs = theirs, mine
	}
	met.key = h.digest("key", mine, theirs)
	return met, nil
}

// exchange swaps hellos. An end that accepted says nothing to a caller of another protocol.
func (h handshake) exchange(conn io.ReadWriter, mine hello) (theirs hello, err error) {
	if h.dialled.IsValid() {
		if err := binary.Write(conn, binary.LittleEndian, mine); err != nil {
			return theirs, err
		}
	}
	if err := binary.Read(conn, binary.LittleEndian, &theirs); err != nil {
		return theirs, fmt.Errorf("connected, but got no greeting: %w", cause(err))
	}
	aimedHere := theirs.Address == h.local.Addr().As16() && theirs.Port == h.local.Port()
	answers := h.dialled.IsValid() && theirs.Port == 0
	if theirs.Protocol != protocol || theirs.From == h.self || theirs.From < 0 || !aimedHere && !answers {
		return theirs, errStranger
	}
	if !h.dialled.IsValid() {
		err = binary.Write(conn, binary.LittleEndian, mine)
	}
	return theirs, err
}

func (h handshake) digest(purpose string, first, second hello) [32]byte {
	mac := hmac.New(sha256.New, h.secret[:])
	mac.Write([]byte(purpose))
	_ = binary.Write(mac, binary.LittleEndian, []hello{first, second}) // a hash takes any bytes
	return [32]byte(mac.Sum(nil))
}
