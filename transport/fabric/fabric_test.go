//go:build linux && !static

package fabric

import (
	"bytes"
	_ "embed"
	"os"
	"strings"
	"testing"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/gorun-mpi/gorun/internal/testbed/guest"
	"github.com/gorun-mpi/gorun/internal/testenv"
	"github.com/gorun-mpi/gorun/transport"
	"github.com/gorun-mpi/gorun/transport/internal/rig"
	"github.com/gorun-mpi/gorun/transport/transporttest"
)

// inGuest is set where the tests run on the guest's verbs device, which they find as a user's job would.
var inGuest = os.Getenv("GORUN_TEST_GUEST") != ""

var signalsAtStart = signalHandlers()

// testDriver opens the guest's device or else a provider over sockets, on loopback.
func testDriver(t *testing.T) transport.Driver {
	if err := load(); err != nil {
		testenv.Missing(t, err.Error())
	}
	if !inGuest && os.Getenv(providerVariable) == "" {
		t.Setenv(providerVariable, "tcp;ofi_rxm")
	}
	driver := Driver
	driver.Open = func(config transport.Config, sink transport.Sink) (transport.Endpoint, error) {
		config.Interfaces = []string{"127.0.0.1"}
		return open(config, sink)
	}
	return driver
}

func start(t *testing.T, self transport.Peer) *rig.Node {
	return rig.Open(t, testDriver(t), transport.Config{Self: self, Secret: [32]byte{1}})
}

func TestContract(t *testing.T) { transporttest.Run(t, testDriver(t)) }

//go:embed testdata/verbs.sh
var verbsScript string

func TestOnVerbs(t *testing.T) {
	if inGuest || testing.Short() {
		t.Skip("it boots a guest")
	}
	console := guest.Run(t, verbsScript, "launcher/gorun", "bench/gorun-bench")
	for _, proof := range []string{"--- PASS: TestContract/Fetch", "on rxe0 (verbs;ofi_rxm)", "halo 2 1048576"} {
		if !strings.Contains(console, proof) {
			t.Errorf("the guest did not say %q", proof)
		}
	}
	t.Log(console)
}

func signalHandlers() (handlers [32]uintptr) {
	for signal := range handlers {
		var action [4]uintptr
		_, _, _ = unix.RawSyscall6(unix.SYS_RT_SIGACTION, uintptr(signal), 0, uintptr(unsafe.Pointer(&action)), 8, 0, 0)
		handlers[signal] = action[0]
	}
	return handlers
}

func TestNoHooksAreInstalled(t *testing.T) {
	a, b := start(t, 0), start(t, 1)
	rig.Introduce(a, b)
	t.Log("on", a.Endpoint.(transport.Describer).Describe())
	if now := signalHandlers(); now != signalsAtStart {
		t.Errorf("signal handlers were\n%x, and are\n%x", signalsAtStart, now)
	}
	// A patch makes a private copy of a page of libc's code.
	maps, err := os.ReadFile("/proc/self/smaps")
	if err != nil {
		t.Fatal(err)
	}
	inCode, checked := false, 0
	for line := range strings.Lines(string(maps)) {
		switch words := strings.Fields(line); {
		case !strings.HasSuffix(words[0], ":"):
			inCode = strings.Contains(line, "/libc.so") && strings.Contains(words[1], "x")
		case inCode && words[0] == "Anonymous:":
			if checked++; words[1] != "0" {
				t.Errorf("%s kB of libc's code have been rewritten", words[1])
			}
		}
	}
	if checked == 0 {
		t.Error("found no code of libc's")
	}
}

func TestLongFetchTakesSeveralReads(t *testing.T) {
	a, b := start(t, 0), start(t, 1)
	rig.Introduce(a, b)
	b.Endpoint.(*endpoint).device.maxRead = 1000
	src, dst := bytes.Repeat([]byte("0123456"), 1001), make([]byte, 7007)
	region, _ := a.Link(b).(*link).Expose(src)
	for ticket := range uint64(2 * readSlots) {
		b.Link(a).(*link).Fetch(dst, region, ticket)
	}
	rig.Until(func() bool { return len(b.Fetches) == 2*readSlots }, a, b)
	if !bytes.Equal(dst, src) || b.Fetches[0] != nil {
		t.Errorf("the fetch went wrong: %v", b.Fetches[0])
	}
}

func TestBusyPeerConfirms(t *testing.T) {
	a, b := start(t, 0), start(t, 1)
	rig.Until(func() bool {
		confirmed, err := a.Link(b).(*link).Confirmed()
		if err != nil {
			t.Fatal(err)
		}
		return confirmed
	}, a)
}

func TestAnotherJobNeverConfirms(t *testing.T) {
	defer func(usual time.Duration) { patience = usual }(patience)
	patience = 300 * time.Millisecond
	a, other := start(t, 0), rig.Open(t, testDriver(t), transport.Config{Self: 1, Secret: [32]byte{2}})
	defer a.Close()
	a.MayBreak = true
	rig.Until(func() bool { return a.Link(other).Send(transport.Header{}, nil, false) && a.Failure != nil }, a, other)
	if !strings.Contains(a.Failure.Error(), "RDMA does not reach host b: no answer in 300ms") || len(other.Frames) > 0 {
		t.Errorf("%d frames got through; the failure was: %v", len(other.Frames), a.Failure)
	}
}

func TestDropEndsFetchesInSilence(t *testing.T) {
	a, b := start(t, 0), start(t, 1)
	rig.Introduce(a, b)
	dst := make([]byte, 1<<20)
	region, _ := a.Link(b).(*link).Expose(bytes.Repeat([]byte{1}, len(dst)))
	b.Link(a).(*link).Fetch(dst, region, 1)
	b.Link(a).Drop()
	clear(dst)
	polls := 0
	rig.Until(func() bool { polls++; return polls > 100 }, a, b)
	if len(b.Fetches) > 0 || bytes.Contains(dst, []byte{1}) {
		t.Error("the fetch went on after Drop")
	}
}

func TestFramesThatOvertakeWaitTheirTurn(t *testing.T) {
	first := uint32(1<<32 - 2*sequenceStep)
	l := &link{endpoint: &endpoint{}, nextIn: first}
	for _, i := range []uint32{2, 1, 0, 4, 3} {
		l.accept(message{sequence: first + i*sequenceStep, header: transport.Header{A: uint64(i)}}, noSlot)
	}
	for i := range 5 {
		if got := l.endpoint.events[i].header.A; got != uint64(i) {
			t.Errorf("frame %d came in place %d", got, i)
		}
	}
}

func TestBrokenLibraryIsOnlyAnError(t *testing.T) {
	garbage := t.TempDir() + "/libfabric.so.1"
	if err := os.WriteFile(garbage, []byte("no library"), 0o600); err != nil {
		t.Fatal(err)
	}
	for name, cause := range map[string]string{garbage + "0": "No such file", garbage: "too short", "libc.so.6": "fi_version"} {
		if err := bindLibrary(name, map[string]*uintptr{"fi_version": new(uintptr)}); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s: got %v, want %q", name, err, cause)
		}
	}
}

func FuzzMessage(f *testing.F) {
	f.Add(make([]byte, prefixSize+3))
	f.Fuzz(func(t *testing.T, input []byte) {
		if m, ok := decode(input); ok {
			again := make([]byte, len(input))
			if m.encode(again); !bytes.Equal(again, input) {
				t.Errorf("%x became %x", input, again)
			}
		}
	})
}
