package control

import (
	"bytes"
	"context"
	"errors"
	"net"
	"reflect"
	"slices"
	"strings"
	"testing"
)

func TestEveryBodySurvivesTheWire(t *testing.T) {
	for _, frame := range sampleFrames(t) {
		message, err := readMessage(bytes.NewReader(frame))
		if err != nil {
			t.Fatal(err)
		}
		if again, err := encode(message); err != nil || !bytes.Equal(again, frame) {
			t.Errorf("%T came back as %+v, %v", message.Body, message, err)
		}
	}
}

func sampleFrames(t testing.TB) (frames [][]byte) {
	samples := []any{
		&Prepare{World: World{Hosts: []int{0, 1}}, Programs: []Program{{Args: []string{"a", "\xff"}}}, RankEnv: map[int][]string{1: {"A=b"}}},
		&Cards{Cards: []Card{{Process: 3, HostName: "b", Bytes: []byte{1}}}},
		&Snapshot{Waits: []Wait{{Call: "Recv", Peer: -1}}},
	}
	for _, body := range bodies {
		samples = append(samples, reflect.New(reflect.TypeOf(body).Elem()).Interface())
	}
	for _, body := range samples {
		frame, err := encode(Message{Process: 2, Call: 7, Body: body})
		if err != nil {
			t.Fatal(err)
		}
		frames = append(frames, frame)
	}
	return frames
}

func TestFalseClaimsAreRefusedBeforeAnyAllocation(t *testing.T) {
	for frame, want := range map[string]string{
		"\xff\xff\xff\xff":                              "over the limit",
		"\x00\x00\x00\x05\xdd\x7f\xff\xff\xff":          "EOF",
		"\x00\x00\x00\x05\xc6\x7f\xff\xff\xff":          "EOF",
		"\x00\x00\x00\x20" + strings.Repeat("\x91", 32): "nested too deeply",
		"\x00\x00\x00\x05\x7f\x00\x00\x00\x80":          "unknown kind",
	} {
		if _, err := readMessage(strings.NewReader(frame)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want %s", frame, err, want)
		}
	}
}

func FuzzMessage(f *testing.F) {
	for _, frame := range sampleFrames(f) {
		f.Add(frame[lengthSize:])
	}
	f.Fuzz(func(t *testing.T, frame []byte) {
		message, err := decode(frame)
		if err != nil {
			return
		}
		again, err := encode(message)
		if err == nil {
			_, err = readMessage(bytes.NewReader(again))
		}
		if err != nil {
			t.Errorf("%+v cannot be passed on: %v", message, err)
		}
	})
}

func TestCallsEndWithAnAnswerARefusalOrTheStream(t *testing.T) {
	near, far := net.Pipe()
	caller, callee := NewConn(near), NewConn(far)
	go func() { _, _ = caller.Receive() }()
	reply := func(body any) {
		call, err := callee.Receive()
		if err != nil {
			t.Fatal(err)
		}
		callee.Answer(call, body)
	}
	first, second := caller.Ask(&Ping{}), caller.Ask(&Ping{})
	reply(&Pong{Clock: 5})
	reply(&Refusal{Text: "no", Status: 127})
	if _, err := Await[Pong](context.Background(), second); err == nil || AsRefusal(err).Status != 127 {
		t.Errorf("the refusal came as %v", err)
	}
	if pong, err := Await[Pong](context.Background(), first); err != nil || pong.Clock != 5 {
		t.Errorf("the answer came as %v, %v", pong, err)
	}
	if err := caller.Call(&Notice{Text: strings.Repeat("x", maxMessage)}); err == nil || !strings.Contains(err.Error(), "over the limit") {
		t.Errorf("an overlong call gave %v", err)
	}
	far.Close()
	callee.Close()
	if err := caller.Call(&Leave{}); !errors.Is(err, ErrClosed) {
		t.Errorf("a call on a closed stream gave %v", err)
	}
}

func TestSpansSurvivePacking(t *testing.T) {
	spans := []Span{{SpanSend, 1, 5, 1 << 62, 1 << 63, 3, 1<<31 - 1, 1 << 40}, {Kind: SpanPrelude, Peer: -1, Tag: -2}}
	var part Trace
	for _, span := range spans {
		part.Add(span)
	}
	if got := slices.Collect(part.Spans()); !slices.Equal(got, spans) {
		t.Errorf("got %v, want %v", got, spans)
	}
}
