package engine

import (
	"context"
	"encoding/binary"
	"errors"
	"testing"

	"github.com/gorun-mpi/gorun/transport"
)

// recorder is a link that takes every frame and keeps the headers.
type recorder struct{ headers []transport.Header }

func (r *recorder) Send(header transport.Header, _ []byte, _ bool) bool {
	r.headers = append(r.headers, header)
	return true
}
func (r *recorder) Limits() transport.Limits { return transport.Limits{Frame: 256, Eager: 1024} }
func (r *recorder) Drop()                    {}

func (r *recorder) count(kind frameKind) (n int) {
	for _, h := range r.headers {
		if frameKind(h.D>>kindShift&kindMask) == kind {
			n++
		}
	}
	return n
}

func recordedEngine() (*Engine, *recorder) {
	link := &recorder{}
	return New(Config{Size: 2, Connect: func(transport.Peer) (transport.Link, error) { return link, nil }}), link
}

func TestSendsBecomeOffersWhenCreditRunsOut(t *testing.T) {
	e, link := recordedEngine()
	payload := make([]byte, 200)
	eager := e.window / cost(len(payload))
	for range eager + 5 {
		e.Isend(1, Envelope{}, Buffer{Bytes: payload}, Standard)
	}
	if link.count(frameWhole) != eager || link.count(frameOffer) != 5 {
		t.Fatalf("sent %d whole and offered %d, want %d and 5", link.count(frameWhole), link.count(frameOffer), eager)
	}
	repayment := frameEmpty.header(0, 0, 0)
	repayment.D |= 1 << grantShift
	e.Deliver(1, repayment, nil)
	if e.Isend(1, Envelope{}, Buffer{Bytes: payload}, Standard); link.count(frameWhole) != eager+1 {
		t.Fatal("repaid credit was not used")
	}
}

type failingPacker struct{ from int }

var errDevice = errors.New("the device has gone")

func (failingPacker) Size() int                { return 1000 }
func (failingPacker) Unpack([]byte, int) error { return nil }
func (p failingPacker) Pack(_ []byte, offset int) error {
	if offset >= p.from {
		return errDevice
	}
	return nil
}

func TestAPackerThatFailsMidwayTellsTheReceiver(t *testing.T) {
	e, link := recordedEngine()
	err := e.Send(t.Context(), 1, Envelope{}, Packed(failingPacker{from: 500}), Standard)
	if !errors.Is(err, errDevice) || link.count(frameSpoiled) != 1 {
		t.Fatalf("got %v and %d spoiled frames", err, link.count(frameSpoiled))
	}
}

// Whatever frames a peer sends, nothing is written outside a buffer and every request can be ended.
func FuzzFrames(f *testing.F) {
	f.Add([]byte{byte(frameWhole), 0, 0, 0, 9})
	f.Add([]byte{byte(frameBegin), 0, 0, 0, 200, byte(frameMore), 0, 0, 0, 100, byte(frameSpoiled), 0, 0, 0, 0})
	f.Add([]byte{byte(frameOffer), 0, 1, 0, 200, byte(frameData), 2, 0, 0, 50, byte(frameAccept), 3, 1, 9, 0})
	f.Fuzz(func(t *testing.T, script []byte) {
		e, _ := recordedEngine()
		memory := make([]byte, 101)
		requests := []Request{
			e.Irecv(1, Envelope{}, Buffer{Bytes: memory[:50]}),
			e.Irecv(AnyPeer, Envelope{Source: AnySource, Tag: AnyTag}, Buffer{Bytes: memory[50:100]}),
			e.Isend(1, Envelope{}, Buffer{Bytes: make([]byte, 2000)}, Standard),
		}
		word := func(b byte) uint64 {
			if b > 0 && int(b) <= len(requests) {
				return requests[b-1].id
			}
			return uint64(int8(b))
		}
		for ; len(script) >= 5; script = script[5:] {
			kind, payload := frameKind(script[0]%16), make([]byte, script[4])
			for i := range payload {
				payload[i] = 0xff
			}
			if (kind == frameBegin || kind == frameOffer) && len(payload) >= 16 {
				binary.NativeEndian.PutUint64(payload, uint64(script[4]))
				binary.NativeEndian.PutUint64(payload[8:], uint64(script[2]))
			}
			e.lock()
			e.Deliver(1, kind.header(word(script[1]), word(script[2])>>1<<1, word(script[3])), payload)
			e.progress()
			e.unlock()
		}
		e.Lose(1, ErrRankFailed)
		for _, r := range requests {
			r.Cancel()
			_, _ = r.Wait(context.Background()) // it only has to return
		}
		if memory[100] != 0 || e.moving != 0 {
			t.Fatalf("the byte after the buffers is %d, and %d messages are still moving", memory[100], e.moving)
		}
	})
}
