package tcp

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"io"
	"net"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/gorun-mpi/gorun/internal/network"
	"github.com/gorun-mpi/gorun/transport"
	"github.com/gorun-mpi/gorun/transport/internal/rig"
	"github.com/gorun-mpi/gorun/transport/transporttest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// The ports lie below those that the system hands out by itself.
var variants = map[string]func(*transport.Config){
	"Plain":     func(*transport.Config) {},
	"Encrypted": func(c *transport.Config) { c.Encrypt = "always" },
	"Ports":     func(c *transport.Config) { c.LowPort, c.HighPort = 21000, 21999 },
}

func onLoopback(adjust func(*transport.Config)) transport.Driver {
	driver := Driver
	driver.Open = func(config transport.Config, sink transport.Sink) (transport.Endpoint, error) {
		config.Interfaces = []string{"127.0.0.1"}
		adjust(&config)
		return open(config, sink)
	}
	return driver
}

func TestContract(t *testing.T) {
	for name, adjust := range variants {
		t.Run(name, func(t *testing.T) { transporttest.Run(t, onLoopback(adjust)) })
	}
}

func start(t *testing.T, self transport.Peer, variant string) *rig.Node {
	return rig.Open(t, onLoopback(variants[variant]), transport.Config{Self: self, Secret: [32]byte{1}})
}

func listensAt(n *rig.Node) string { return string(n.Endpoint.Address()) }

func TestCrossingDialsSettleOnOneConnection(t *testing.T) {
	for variant := range variants {
		for range 20 {
			a, b := start(t, 0, variant), start(t, 1, variant)
			for i := range uint64(10) {
				a.Link(b).Send(transport.Header{A: i}, nil, false)
				b.Link(a).Send(transport.Header{A: i}, nil, false)
			}
			rig.Until(func() bool { return len(a.Frames)+len(b.Frames) == 20 }, a, b)
			for i, frame := range slices.Concat(a.Frames, b.Frames) {
				if frame.Header.A != uint64(i%10) {
					t.Fatalf("%s: frame %d has number %d", variant, i, frame.Header.A)
				}
			}
			a.Close()
			b.Close()
		}
	}
}

func TestCloseDeliversWhatWasTakenAndIsNoFault(t *testing.T) {
	defer func(usual time.Duration) { linger = usual }(linger)
	linger = time.Minute // the connection has yet to open, on a machine that may be busy
	for variant := range variants {
		a, b := start(t, 0, variant), start(t, 1, variant)
		a.Link(b).Send(transport.Header{}, []byte("last words"), false)
		a.Close()
		rig.Until(func() bool { return len(b.Frames) == 1 && len(b.Endpoint.(*endpoint).live) == 0 }, b)
	}
}

func TestLostConnectionIsReported(t *testing.T) {
	a, b := start(t, 0, "Plain"), start(t, 1, "Plain")
	b.MayBreak = true
	rig.Introduce(a, b)
	a.Link(b).Drop()
	rig.Until(func() bool { return b.Failure != nil }, b)
	if !strings.Contains(b.Failure.Error(), "lost the TCP connection to 127.0.0.1:") {
		t.Error(b.Failure)
	}
}

func TestPeerThatDoesNotReadIsNotLost(t *testing.T) {
	a, b := start(t, 0, "Plain"), start(t, 1, "Plain")
	rig.Introduce(a, b)
	s, sent := a.Link(b).(*stream), 0
	for payload := make([]byte, maxFrame); s.Send(transport.Header{}, payload, false); {
		sent++
	}
	time.Sleep(2 * beat) // the peer's kernel has by now been probed for room several times
	s.endpoint.mu.Lock()
	for range 2 * patience / beat {
		s.listenForAnswers()
	}
	s.endpoint.mu.Unlock()
	rig.Until(func() bool { return len(b.Frames) == sent }, a, b)
}

func TestFailedDialNamesTheAddressAndCause(t *testing.T) {
	defer func(usual time.Duration) { patience = usual }(patience)
	silent, err := network.Listen("127.0.0.1", 0, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer silent.Close()
	otherJob := rig.Open(t, onLoopback(variants["Plain"]), transport.Config{Self: 1, Secret: [32]byte{2}})
	otherRank := start(t, 7, "Plain")
	defer otherJob.Close()
	defer otherRank.Close()
	expect := func(address, cause string) {
		a := start(t, 0, "Plain")
		defer a.Close()
		a.MayBreak = true
		a.Connect(1, []byte(address))
		rig.Until(func() bool { return a.Failure != nil }, a, otherJob)
		if got := a.Failure.Error(); !strings.Contains(got, "host b") || !strings.Contains(got, address+": "+cause) {
			t.Errorf("got %q, want it to name %s and say %q", got, address, cause)
		}
	}
	expect(listensAt(otherJob), errStranger.Error())
	expect(listensAt(otherRank), "process 7 answers there")
	otherJob.Close()
	otherRank.Close()
	patience = 200 * time.Millisecond
	expect(silent.Addr().String(), "connected, but got no greeting: no answer in 200ms")
	silent.Close()
	patience = time.Minute
	expect(silent.Addr().String(), "connection refused")
}

func TestStrangersDoNoHarm(t *testing.T) {
	a, b := start(t, 0, "Plain"), start(t, 1, "Plain")
	for _, words := range []string{"", "GET / HTTP/1.1\r\n\r\n", strings.Repeat(rand.Text(), 100)} {
		conn, err := net.Dial("tcp", listensAt(b))
		if err != nil {
			t.Fatal(err)
		}
		defer conn.Close()
		fmt.Fprint(conn, words)
		if len(words) > 100 {
			if answer, _ := io.ReadAll(conn); len(answer) > 0 {
				t.Errorf("a stranger was told %q", answer)
			}
		}
	}
	rig.Introduce(a, b)
}

func TestOnlyTheEncryptedStreamHidesItsPayload(t *testing.T) {
	for variant, visible := range map[string]bool{"Plain": true, "Encrypted": false} {
		a, b := start(t, 0, variant), start(t, 1, "Plain") // one end's wish is enough
		rig.Introduce(a, b)
		secret := []byte(rand.Text())
		a.Link(b).Send(transport.Header{}, secret, false)
		a.Poll()
		raw, n := make([]byte, 1000), 0
		rig.Until(func() bool { n, _ = b.Link(a).(*stream).socket.read(nil, raw); return n > 0 })
		if bytes.Contains(raw, secret) != visible {
			t.Errorf("%s: the socket carried %q", variant, raw[:n])
		}
	}
}

func TestConcealedBufferIsNotReadAgain(t *testing.T) {
	a, b := start(t, 0, "Plain"), start(t, 1, "Plain")
	rig.Introduce(a, b)
	src, dst := bytes.Repeat([]byte{1}, 64<<20), make([]byte, 64<<20)
	sender := a.Link(b).(*stream)
	region, _ := sender.Expose(src)
	b.Link(a).(*stream).Fetch(dst, region, 5)
	rig.Until(func() bool { return dst[0] == 1 }, a, b)
	sender.Conceal(region)
	sender.Send(transport.Header{A: 9}, nil, false)
	rig.Until(func() bool { return len(b.Fetches) == 1 && len(b.Frames) == 1 }, a, b)
	if b.Fetches[5] == nil || dst[len(dst)-1] != 0 {
		t.Errorf("the fetch went on after Conceal, and ended with %v", b.Fetches[5])
	}
}

// countingWire takes all that is written, and gives its input cut bytes at a time.
type countingWire struct {
	input  []byte
	cut    int
	writes int
}

func (w *countingWire) read(first, second []byte) (int, error) {
	if len(w.input) == 0 {
		return 0, io.EOF
	}
	part := w.input[:min(w.cut, len(w.input))]
	n := copy(first, part)
	n += copy(second, part[n:])
	w.input = w.input[n:]
	return n, nil
}

func (w *countingWire) write(parts [3][]byte) (int, error) {
	w.writes++
	return len(parts[0]) + len(parts[1]) + len(parts[2]), nil
}

// wired returns a stream over a wire that is no socket.
func wired(n *rig.Node, w wire) *stream {
	e := n.Endpoint.(*endpoint)
	e.mu.Lock()
	defer e.mu.Unlock()
	s := e.stream(transport.Peer(len(e.streams) + 1))
	s.wire, s.socket = w, -1
	return s
}

func TestBurstsShareWritesAndLoneFramesDoNotWait(t *testing.T) {
	a, w := start(t, 0, "Plain"), &countingWire{}
	s := wired(a, w)
	writes := func() int {
		s.endpoint.mu.Lock()
		defer s.endpoint.mu.Unlock()
		return w.writes
	}
	for i := range 5 {
		time.Sleep(10 * burstGap)
		if s.Send(transport.Header{}, nil, false); writes() != i+1 {
			t.Fatalf("lone frame %d was held back", i)
		}
	}
	const burst = 10000
	for range burst {
		s.lastSend = time.Since(epoch) + time.Hour // however slow this machine is
		s.Send(transport.Header{}, nil, false)
	}
	if writes() > burst/10 {
		t.Errorf("%d frames took %d writes", burst, writes())
	}
}

func TestTargets(t *testing.T) {
	here := []network.Address{{Prefix: netip.MustParsePrefix("172.17.0.1/16")}, {Prefix: netip.MustParsePrefix("10.0.0.1/24")}}
	e := &endpoint{own: here, offered: here}
	for _, test := range []struct {
		host          int
		address, want string
	}{
		{0, "127.0.0.1:9 10.0.0.1:9", "[127.0.0.1:9]"},
		{1, "127.0.0.1:9 172.17.0.1:9 10.0.0.2:9", "[10.0.0.2:9]"},
		{1, "127.0.0.1:9 10.5.0.2:9 [fd00::2]:9 10.0.0.2:9", "[10.0.0.2:9 10.5.0.2:9 [fd00::2]:9]"},
		{1, "127.0.0.1:9 172.17.0.1:9 10.0.0.1:9", "[127.0.0.1:9]"},
		{1, "", "[]"},
	} {
		if got, _ := e.targets(transport.Remote{Host: test.host, Address: []byte(test.address)}); fmt.Sprint(got) != test.want {
			t.Errorf("%q: got %v, want %s", test.address, got, test.want)
		}
	}
}
