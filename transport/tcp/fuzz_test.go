package tcp

import (
	"bytes"
	"encoding/binary"
	"io"
	"net/netip"
	"reflect"
	"testing"

	"github.com/gorun-mpi/gorun/transport"
)

// transcript is a sink that notes what it hears.
type transcript []any

func (t *transcript) Deliver(_ transport.Peer, header transport.Header, payload []byte) {
	*t = append(*t, header, string(payload))
}
func (t *transcript) Place(_ transport.Peer, header *transport.Header, length int) []byte {
	if header.A%2 == 0 {
		return nil
	}
	return make([]byte, length)
}
func (t *transcript) Fetched(ticket uint64, err error)   { *t = append(*t, ticket, err) }
func (t *transcript) Broken(_ transport.Peer, err error) { *t = append(*t, err.Error()) }

// FuzzRecords checks that a stream means the same however the network cuts it up.
func FuzzRecords(f *testing.F) {
	defer func(usual int) { longFrame = usual }(longFrame)
	longFrame = 3
	var valid []byte
	for _, r := range []record{
		{kindFrame, 3, transport.Header{A: 1}}, {kindRequest, 0, transport.Header{A: 1, B: 4}},
		{kindPiece, 60, transport.Header{}}, {kindPiece, 40, transport.Header{}}, {kind: kindRefusal}, {kind: kindGoodbye},
	} {
		valid = append(r.appendTo(valid), bytes.Repeat([]byte{7}, r.length)...)
	}
	f.Add(valid, uint8(0))
	f.Add(record{kind: kindFrame, length: maxFrame + 1}.appendTo(nil), uint8(7))
	spare := [][]byte{make([]byte, inputSize)}
	f.Fuzz(func(t *testing.T, input []byte, cut uint8) {
		hear := func(cut int) transcript {
			var heard transcript
			e := &endpoint{sink: &heard, placer: &heard, streams: map[transport.Peer]*stream{}, spare: spare, polling: true}
			s := e.stream(1)
			s.wire, s.socket = &countingWire{input: input, cut: cut}, -1
			s.Expose(make([]byte, 8))
			dst := make([]byte, 150)
			s.Fetch(dst[:100], transport.Region{}, 1)
			s.Fetch(dst[100:], transport.Region{}, 2)
			for !s.ended {
				s.receive()
			}
			return append(heard, dst)
		}
		if whole, pieces := hear(len(input)), hear(int(cut)+1); !reflect.DeepEqual(whole, pieces) {
			t.Errorf("whole: %v\nin pieces: %v", whole, pieces)
		}
	})
}

// FuzzHandshake checks that no fixed bytes pass for a process that knows the secret.
func FuzzHandshake(f *testing.F) {
	here := netip.MustParseAddrPort("127.0.0.1:9")
	greeting, _ := binary.Append(nil, binary.LittleEndian, hello{Protocol: protocol, From: 1, Address: here.Addr().As16(), Port: here.Port()})
	f.Add(append(greeting, make([]byte, 32)...), true)
	f.Add(greeting, false)
	f.Fuzz(func(t *testing.T, input []byte, dialled bool) {
		h := handshake{local: here}
		if dialled {
			h.dialled = netip.MustParseAddrPort("127.0.0.1:10")
		}
		if _, err := h.run(struct {
			io.Reader
			io.Writer
		}{bytes.NewReader(input), io.Discard}); err == nil {
			t.Error("the handshake succeeded")
		}
		_, _ = parseAddress(input)
	})
}
