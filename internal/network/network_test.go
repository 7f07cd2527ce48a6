package network

import (
	"crypto/tls"
	"net"
	"net/netip"
	"strings"
	"testing"
)

func TestMatches(t *testing.T) {
	address := Address{Prefix: netip.MustParsePrefix("10.1.2.3/24"), Interface: "ib0"}
	for keep, want := range map[string]bool{
		"": true, "ib0": true, "eth0 10.1.2.3": true, "10.0.0.0/8": true,
		"ib": false, "10.1.3.0/24": false, "fd00::/8": false, "10.0.0.0/99": false,
	} {
		if address.Matches(strings.Fields(keep)) != want {
			t.Errorf("%q: want %t", keep, want)
		}
	}
	if _, err := Addresses([]string{"nosuch0"}); err == nil || !strings.Contains(err.Error(), "=127.0.0.1/8") {
		t.Errorf("the error does not list the interfaces: %v", err)
	}
}

func TestAnotherJobCannotShareAPort(t *testing.T) {
	listener, err := Listen("127.0.0.1", 0, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	if _, err := DialerFrom(listener); err != nil {
		t.Fatal(err)
	}
	port := listener.Addr().(*net.TCPAddr).Port
	if _, err := Listen("127.0.0.1", port, port); err == nil || !strings.Contains(err.Error(), "is in use") {
		t.Errorf("got %v", err)
	}
}

// Each end checks the other, so a stranger gains nothing by leaving its own check out.
func TestTLSNeedsTheSameSecret(t *testing.T) {
	roles := []func(net.Conn, *tls.Config) *tls.Conn{tls.Client, tls.Server}
	for i, role := range roles {
		for secret, accepted := range map[byte]bool{1: true, 2: false} {
			ours, _ := TLSConfig([32]byte{1})
			theirs, _ := TLSConfig([32]byte{secret})
			theirs.VerifyConnection = nil
			near, far := connect(t)
			go func() { _ = roles[1-i](far, theirs).Handshake() }()
			if err := role(near, ours).Handshake(); (err == nil) != accepted {
				t.Errorf("role %d, secret %d: %v", i, secret, err)
			}
		}
	}
}

func connect(t *testing.T) (near, far net.Conn) {
	listener, err := Listen("127.0.0.1", 0, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	if near, err = net.Dial("tcp", listener.Addr().String()); err == nil {
		far, err = listener.Accept()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		near.Close()
		far.Close()
	})
	return near, far
}
