// Package transporttest checks that a transport keeps the contract of package transport.
//
//	func TestContract(t *testing.T) { transporttest.Run(t, mytransport.Driver) }
package transporttest

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"github.com/gorun-mpi/gorun/transport"
)

// Run runs the suite on endpoints in this process, which are told that they share a host.
// To test under other settings, wrap the driver's Open.
func Run(t *testing.T, driver transport.Driver) {
	for _, test := range []struct {
		name  string
		peers int
		run   func(*testing.T, job)
	}{
		{"FramesArriveWholeAndInOrder", 2, framesArriveWholeAndInOrder},
		{"AllSendToAllAtOnce", 4, allSendToAllAtOnce},
		{"RefusedFramesLeaveNoTrace", 2, refusedFramesLeaveNoTrace},
		{"SinkMayConnectAndSend", 2, sinkMayConnectAndSend},
		{"TakenFramesNeedNoMoreCalls", 2, takenFramesNeedNoMoreCalls},
		{"FramesEndSleep", 2, framesEndSleep},
		{"CloseEndsSleep", 1, closeEndsSleep},
		{"Fetch", 2, fetch},
		{"Share", 2, share},
	} {
		t.Run(test.name, func(t *testing.T) { test.run(t, openJob(t, driver, test.peers)) })
	}
}

func numbered(i int) transport.Header {
	n := uint64(i)
	return transport.Header{A: n, B: ^n, C: n << 40, D: ^(n << 20)}
}

func pattern(seed, size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{byte(seed), byte(seed >> 8), byte(seed >> 16)}).Read(data) // it cannot fail
	return data
}

// check compares what a node has from a peer with frames 0, 1, ... of the given sizes.
func check(t *testing.T, n, from *node, sizes []int) {
	t.Helper()
	i := 0
	for _, f := range n.frames {
		if f.from != from.id {
			continue
		}
		if i == len(sizes) || f.header != numbered(i) || !bytes.Equal(f.payload, pattern(i, sizes[i])) {
			t.Fatalf("frame %d from %d is wrong: header %x, %d bytes", i, from.id, f.header, len(f.payload))
		}
		i++
	}
	if i != len(sizes) {
		t.Fatalf("got %d frames from %d, want %d", i, from.id, len(sizes))
	}
}

func framesArriveWholeAndInOrder(t *testing.T, j job) {
	a, b := j[0], j[1]
	limit := a.link(b).Limits().Frame
	if limit < transport.MinFrame {
		t.Fatalf("Limits.Frame is %d, which is less than MinFrame", limit)
	}
	sizes := []int{limit, 0, limit - 1, limit / 2, limit}
	for size := range transport.MinFrame + 1 {
		sizes = append(sizes, size)
	}
	for random := rand.New(rand.NewPCG(1, 2)); len(sizes) < 1500; {
		sizes = append(sizes, random.IntN(min(limit, 16<<10)+1)>>random.IntN(8))
	}
	for i, size := range sizes {
		payload := pattern(i, size)
		j.send(a, b, numbered(i), payload, i%3 == 0)
		clear(payload) // the link must not have kept it
	}
	j.until("the frames", func() bool { return len(b.frames) >= len(sizes) })
	check(t, b, a, sizes)
}

func allSendToAllAtOnce(t *testing.T, j job) {
	var sizes []int
	for i := range 200 {
		sizes = append(sizes, i)
		for _, from := range j {
			for _, to := range j {
				if from != to {
					j.send(from, to, numbered(i), pattern(i, i), false)
				}
			}
		}
	}
	for _, to := range j {
		j.until("the frames", func() bool { return len(to.frames) >= len(sizes)*(len(j)-1) })
		for _, from := range j {
			if from != to {
				check(t, to, from, sizes)
			}
		}
	}
}

// introduce passes a frame each way, for a transport that needs both ends polled to connect.
func (j job) introduce(a, b *node) {
	j.send(a, b, transport.Header{}, nil, false)
	j.send(b, a, transport.Header{}, nil, false)
	j.until("the first frames", func() bool { return len(a.frames) > 0 && len(b.frames) > 0 })
	a.frames, b.frames = nil, nil
}

func refusedFramesLeaveNoTrace(t *testing.T, j job) {
	a, b := j[0], j[1]
	j.introduce(a, b)
	size := min(a.link(b).Limits().Frame, 64<<10)
	var sizes []int
	sendNext := func() bool {
		taken := a.link(b).Send(numbered(len(sizes)), pattern(len(sizes), size), false)
		if taken {
			sizes = append(sizes, size)
		}
		return taken
	}
	for len(sizes)*size < 16<<20 && sendNext() {
	}
	a.sleepUntil("room", job{b}, func() {}, sendNext)
	j.until("the frames", func() bool { return len(b.frames) >= len(sizes) })
	check(t, b, a, sizes)
}

func sinkMayConnectAndSend(t *testing.T, j job) {
	a, b := j[0], j[1]
	answered := false
	b.onDeliver = func(f frame) { answered = b.link(a).Send(f.header, f.payload, false) }
	j.send(a, b, numbered(0), pattern(0, 100), false)
	j.until("the frame", func() bool { return len(b.frames) > 0 })
	if !answered {
		j.send(b, a, numbered(0), pattern(0, 100), false)
	}
	j.until("the answer", func() bool { return len(a.frames) > 0 })
	check(t, a, b, []int{100})
}

func takenFramesNeedNoMoreCalls(t *testing.T, j job) {
	a, b := j[0], j[1]
	j.introduce(a, b)
	sizes := []int{8, 8, 8, 8, 8}
	for i, size := range sizes {
		j.send(a, b, numbered(i), pattern(i, size), false)
	}
	job{b}.until("frames from a sender that has stopped polling", func() bool { return len(b.frames) >= len(sizes) })
	check(t, b, a, sizes)
}

func framesEndSleep(t *testing.T, j job) {
	a, b := j[0], j[1]
	var sizes []int
	for i := range 50 { // the first has to open the link, too
		sizes = append(sizes, 8)
		sent := false
		send := func() { sent = sent || a.link(b).Send(numbered(i), pattern(i, 8), false) }
		b.sleepUntil("a frame", job{a}, send, func() bool { return len(b.frames) > i })
	}
	check(t, b, a, sizes)
}

func closeEndsSleep(_ *testing.T, j job) {
	n := j[0]
	j.until("Arm to succeed", n.endpoint.Arm)
	awake := n.startSleep()
	n.close()
	j.until("Sleep to end", awake)
}

func fetch(t *testing.T, j job) {
	a, b := j[0], j[1]
	sender, direct := a.link(b).(transport.DirectLink)
	if !direct {
		t.Skip("the link is not a DirectLink")
	}
	j.introduce(a, b)
	type transfer struct {
		src, dst []byte
		region   transport.Region
	}
	var transfers []transfer
	for i, size := range []int{1, 4097, 300_001, 1 << 20, 5<<20 + 3} {
		src := pattern(i, size+1)[1:]
		if region, ok := sender.Expose(src); ok {
			dst := make([]byte, size+1)[:size-size/7] // a receive may want less
			b.link(a).(transport.DirectLink).Fetch(dst, region, uint64(len(transfers)))
			transfers = append(transfers, transfer{src, dst, region})
		}
	}
	if len(transfers) == 0 {
		t.Fatal("the link declined to expose any buffer")
	}
	j.until("the fetches", func() bool { return len(b.fetched) == len(transfers) })
	for i, v := range transfers {
		sender.Conceal(v.region)
		beyond := v.dst[len(v.dst):cap(v.dst)]
		if err := b.fetched[uint64(i)]; err != nil {
			t.Errorf("fetching %d bytes: %v", len(v.dst), err)
		} else if !bytes.Equal(v.dst, v.src[:len(v.dst)]) || !bytes.Equal(beyond, make([]byte, len(beyond))) {
			t.Errorf("a fetch of %d bytes gave the wrong ones, or overran", len(v.dst))
		}
	}
}

func share(t *testing.T, j job) {
	owner, sharer := j[0].endpoint.(transport.Sharer)
	if !sharer {
		t.Skip("the endpoint is not a Sharer")
	}
	const size = 100_000
	guest := j[1].endpoint.(transport.Sharer)
	mine, err := owner.Share(size)
	if err != nil || !bytes.Equal(mine.Bytes, make([]byte, size)) {
		t.Fatalf("Share gave %d bytes, which should be %d zeros: %v", len(mine.Bytes), size, err)
	}
	theirs, err := guest.Attach(mine.Key, size)
	if err != nil {
		t.Fatalf("Attach: %v", err)
	}
	copy(mine.Bytes, pattern(1, size))
	if err := owner.Release(mine); err != nil {
		t.Errorf("Release: %v", err)
	}
	if !bytes.Equal(theirs.Bytes, pattern(1, size)) {
		t.Error("the second view does not show what was written to the first")
	}
	if err := guest.Release(theirs); err != nil {
		t.Errorf("Release: %v", err)
	}
}
