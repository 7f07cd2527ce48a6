package transporttest

import (
	"crypto/rand"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/gorun-mpi/gorun/internal/control"
	"github.com/gorun-mpi/gorun/transport"
)

// patience bounds every wait. It is long enough for an emulated device on a busy machine.
const patience = 2 * time.Minute

type frame struct {
	from    transport.Peer
	header  transport.Header
	payload []byte
}

// node is an endpoint and its sink.
type node struct {
	t        *testing.T
	id       transport.Peer
	endpoint transport.Endpoint
	links    map[transport.Peer]transport.Link
	polling  bool
	closed   bool

	frames    []frame
	fetched   map[uint64]error
	onDeliver func(frame)
}

func (n *node) inPoll() {
	if !n.polling {
		n.t.Error("the sink was called outside Poll")
	}
}

func (n *node) Deliver(from transport.Peer, header transport.Header, payload []byte) {
	n.inPoll()
	f := frame{from, header, slices.Clone(payload)}
	if n.frames = append(n.frames, f); n.onDeliver != nil {
		n.onDeliver(f)
	}
}

// Place finds room for every other frame that it is asked about.
func (n *node) Place(_ transport.Peer, _ *transport.Header, length int) []byte {
	if n.inPoll(); len(n.frames)%2 == 1 {
		return nil
	}
	return make([]byte, length)
}

func (n *node) Fetched(ticket uint64, err error) {
	n.inPoll()
	if _, again := n.fetched[ticket]; again {
		n.t.Errorf("fetch %d ended twice", ticket)
	}
	n.fetched[ticket] = err
}

func (n *node) Broken(peer transport.Peer, err error) {
	n.t.Errorf("endpoint %d lost its link to %d: %v", n.id, peer, err)
}

func (n *node) poll() bool {
	n.polling = true
	defer func() { n.polling = false }()
	return !n.closed && n.endpoint.Poll()
}

func (n *node) close() {
	if n.closed {
		return
	}
	n.closed = true
	if err := n.endpoint.Close(); err != nil {
		n.t.Errorf("Close: %v", err)
	}
}

// link connects on first use.
func (n *node) link(to *node) transport.Link {
	if n.links[to.id] == nil {
		link, err := n.endpoint.Connect(transport.Remote{Peer: to.id, HostName: "localhost", Address: to.endpoint.Address()})
		if err != nil {
			n.t.Fatalf("Connect: %v", err)
		}
		n.links[to.id] = link
	}
	return n.links[to.id]
}

// job is some endpoints on one host, all driven by the test's goroutine.
type job []*node

func openJob(t *testing.T, driver transport.Driver, size int) job {
	config := transport.Config{Encrypt: "auto", Crowded: true}
	rand.Read(config.Secret[:])
	if runtime.GOOS == "linux" {
		memory, err := control.NewMemory()
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { memory.Close() })
		config.Memory = memory
	}
	var j job
	for i := range size {
		n := &node{t: t, id: transport.Peer(3 * i), links: map[transport.Peer]transport.Link{}, fetched: map[uint64]error{}}
		config.Self = n.id
		var err error
		if n.endpoint, err = driver.Open(config, n); err != nil {
			t.Fatalf("Open: %v", err)
		}
		t.Cleanup(n.close)
		j = append(j, n)
	}
	return j
}

// until polls the endpoints until done is true.
func (j job) until(what string, done func() bool) {
	j[0].t.Helper()
	for start := time.Now(); !done(); {
		worked := false
		for _, n := range j {
			worked = n.poll() || worked
		}
		if time.Since(start) > patience {
			j[0].t.Fatalf("gave up waiting for %s", what)
		}
		if !worked {
			time.Sleep(20 * time.Microsecond)
		}
	}
}

func (j job) send(from, to *node, header transport.Header, payload []byte, more bool) {
	j[0].t.Helper()
	j.until("room for a frame", func() bool { return from.link(to).Send(header, payload, more) })
}

// sleepUntil waits as gorun does: it polls only while there is work, and otherwise sleeps.
// While n sleeps the others are polled.
func (n *node) sleepUntil(what string, others job, meanwhile func(), done func() bool) {
	n.t.Helper()
	for !done() {
		if n.poll() || !n.endpoint.Arm() {
			continue
		}
		awake := n.startSleep()
		others.until("Sleep to end for "+what, func() bool {
			meanwhile()
			return awake()
		})
	}
}

func (n *node) startSleep() (awake func() bool) {
	ended := make(chan struct{})
	go func() {
		n.endpoint.Sleep()
		close(ended)
	}()
	return func() bool {
		select {
		case <-ended:
			return true
		default:
			return false
		}
	}
}
