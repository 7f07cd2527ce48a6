//go:build !static

package gpu

import (
	"bytes"
	"math/rand/v2"
	"testing"
)

// Runs of reads and writes, in any order, act as they would on a plain slice.
func TestAStageActsAsMemory(t *testing.T) {
	d := open(t)
	for seed := range 60 {
		source := rand.NewChaCha8([32]byte{byte(seed)})
		random := rand.New(source)
		model := make([]byte, 3+random.IntN(3000))
		_, _ = source.Read(model)
		b := must(Upload(d, model))(t)
		inner := model[1 : len(model)-1]
		s := newStage(b.cut(1, len(model)-1))
		s.width = 16 // more windows than are kept
		cursors := make([]int, 1+random.IntN(2*maxWindows))
		for range 300 {
			at := &cursors[random.IntN(len(cursors))]
			if *at == 0 || *at == len(inner) || random.IntN(8) == 0 {
				*at = random.IntN(len(inner))
			}
			part := inner[*at:min(len(inner), *at+random.IntN(40))]
			if random.IntN(2) == 0 {
				_, _ = source.Read(part)
				check(t, s.Unpack(part, *at))
			} else {
				got := make([]byte, len(part))
				if check(t, s.Pack(got, *at)); !bytes.Equal(got, part) {
					t.Fatalf("seed %d: read %x at %d, want %x", seed, got, *at, part)
				}
			}
			*at += random.IntN(2) * len(part)
		}
		if check(t, s.finish()); !bytes.Equal(contents(t, b), model) {
			t.Fatalf("seed %d: the device has other bytes", seed)
		}
	}
}

func TestALongTransferPinsLittleMemory(t *testing.T) {
	d := open(t)
	b := must(NewBuffer[byte](d, 32*windowSize))(t)
	s, segment := newStage(b.span), make([]byte, windowSize/4)
	for offset := 0; offset < b.size; offset += len(segment) {
		check(t, s.Pack(segment, offset))
		check(t, s.Unpack(segment, offset))
	}
	if check(t, s.finish()); len(d.spare) > readAhead+3 {
		t.Errorf("it took %d windows", len(d.spare))
	}
}
