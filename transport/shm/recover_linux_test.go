package shm

import (
	"bytes"
	"math/rand/v2"
	"testing"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/gorun-mpi/gorun/internal/control"
	"github.com/gorun-mpi/gorun/transport"
)

type tally struct {
	frames  int
	fetches []error
}

func (s *tally) Deliver(transport.Peer, transport.Header, []byte) { s.frames++ }
func (s *tally) Fetched(_ uint64, err error)                      { s.fetches = append(s.fetches, err) }
func (s *tally) Broken(transport.Peer, error)                     {}

func openHost(t *testing.T, ranks int, sink transport.Sink) []*endpoint {
	memory, err := control.NewMemory()
	if err != nil {
		t.Fatal(err)
	}
	defer memory.Close()
	var all []*endpoint
	for rank := range ranks {
		e, err := open(transport.Config{Self: transport.Peer(rank), Memory: memory}, sink)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { e.Close() })
		all = append(all, e.(*endpoint))
	}
	return all
}

func connect(t *testing.T, from, to *endpoint) *link {
	l, err := from.Connect(transport.Remote{Peer: to.config.Self, Address: to.Address()})
	if err != nil {
		t.Fatal(err)
	}
	return l.(*link)
}

func drain(e *endpoint) {
	for e.Poll() {
	}
}

func TestLayoutKeepsWritersOnLinesOfTheirOwn(t *testing.T) {
	var b inbox
	for name, offset := range map[string]uintptr{
		"slot size": unsafe.Sizeof(slot{}), "head": unsafe.Offsetof(b.head), "asleep": unsafe.Offsetof(b.asleep),
		"claiming": unsafe.Offsetof(b.claiming), "copying": unsafe.Offsetof(b.copying), "slots": unsafe.Offsetof(b.slots),
	} {
		if offset%lineSize != 0 {
			t.Errorf("%s is %d", name, offset)
		}
	}
}

func TestOnlyASlotThatADeadSenderHoldsIsSkipped(t *testing.T) {
	var got tally
	host := openHost(t, 4, &got)
	owner, dead, slow, other := host[0], host[1], host[2], host[3]

	// Two senders raced for the first slot, and one of them won it.
	dead.inbox.claiming = claim{owner.address.Inbox, 0}
	slow.inbox.claiming = dead.inbox.claiming
	owner.inbox.tail.Store(uint64(position(0).after(frameSize)))
	connect(t, other, owner).Send(transport.Header{}, nil, false)
	connect(t, owner, dead).Drop()
	if drain(owner); got.frames != 0 {
		t.Fatal("skipped a slot that a living sender may hold")
	}

	// The living one had lost, as its next claim shows.
	sender := connect(t, slow, owner)
	for range 3 * slotCount {
		if !sender.Send(transport.Header{}, make([]byte, frameSize), false) {
			t.Fatal("the inbox stayed blocked")
		}
		drain(owner)
	}
	if got.frames != 1+3*slotCount {
		t.Fatalf("got %d frames, want %d", got.frames, 1+3*slotCount)
	}
}

func TestAProcessIDThatMeansSomeoneElseIsNotCopiedFrom(t *testing.T) {
	var got tally
	host := openHost(t, 2, &got)
	src, dst := bytes.Repeat([]byte{1}, 1<<20), make([]byte, 1<<20)
	region, _ := connect(t, host[0], host[1]).Expose(src)
	receiver := connect(t, host[1], host[0])
	receiver.address.Cookie++
	receiver.Fetch(dst, region, 1)
	if drain(host[1]); dst[0] != 0 {
		t.Fatal("it read from a stranger")
	}
	for host[0].Poll() {
		drain(host[1])
	}
	if len(got.fetches) != 1 || got.fetches[0] != nil || !bytes.Equal(dst, src) {
		t.Fatalf("the relay ended with %v", got.fetches)
	}
}

func TestARelayIsRightWhereverTheReceiverOvertakesIt(t *testing.T) {
	var got tally
	host := openHost(t, 2, &got)
	sender, receiver := connect(t, host[0], host[1]), connect(t, host[1], host[0])
	random := rand.NewChaCha8([32]byte{})
	for round := range 40 {
		size := worthWaking + 1 + int(random.Uint64()%(1<<20))
		src, dst := make([]byte, size), make([]byte, size)
		_, _ = random.Read(src)
		region, _ := sender.Expose(src)
		receiver.Fetch(dst, region, 1)
		for len(got.fetches) == round {
			for e, polls := host[random.Uint64()%2], random.Uint64()%20; polls > 0; polls-- {
				if e.Poll(); len(e.fetches) > 0 {
					e.fetches[0].idleSince = time.Unix(0, 0) // so that it overtakes at once
				}
			}
		}
		if sender.Conceal(region); got.fetches[round] != nil || !bytes.Equal(dst, src) {
			t.Fatalf("round %d: %v", round, got.fetches[round])
		}
	}
}

func TestADroppedLinkHoldsNothing(t *testing.T) {
	host := openHost(t, 2, new(tally))
	l := connect(t, host[0], host[1])
	_ = l.process.probe(l.address) // which opens a pidfd, where it can
	l.Drop()
	if _, err := l.process.pidfd.Stat(); err == nil || unix.Msync(l.mapping, unix.MS_ASYNC) == nil || len(host[0].links) > 0 {
		t.Fatal("it is still open, mapped or listed")
	}
}

func TestASleepEndsAlthoughItsWakerDiedHalfWay(t *testing.T) {
	host := openHost(t, 2, new(tally))
	owner, dead := host[0], connect(t, host[0], host[1])
	owner.Arm()
	woken := make(chan struct{})
	go func() {
		owner.Sleep()
		close(woken)
	}()
	time.Sleep(50 * time.Millisecond) // only a Sleep that has begun can miss its end
	owner.inbox.asleep.Store(0)
	dead.Drop()
	select {
	case <-woken:
	case <-time.After(20 * time.Second):
		futexWake(&owner.inbox.asleep)
		t.Fatal("it slept on")
	}
}
