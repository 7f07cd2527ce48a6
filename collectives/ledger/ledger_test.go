package ledger

import (
	"reflect"
	"testing"
)

func FuzzLedgersTravelWhole(f *testing.F) {
	l := Ledger{Rank: 3, Closed: true}
	for i := range memory + 5 {
		l.Enter(Call{Kind(i) % kinds, 7, int32(i), Extent{i << 33, uint64(i)}})
	}
	sent, _ := l.MarshalBinary()
	var received Ledger
	if err := received.UnmarshalBinary(sent); err != nil || !reflect.DeepEqual(received, l) {
		f.Fatalf("it arrives as %v, %v", received, err)
	}
	f.Add(sent)
	f.Add(sent[:recordBytes+1])
	f.Fuzz(func(t *testing.T, data []byte) {
		var first, second Ledger
		if first.UnmarshalBinary(data) != nil {
			return
		}
		Compare(&l, &first)
		again, _ := first.MarshalBinary()
		if err := second.UnmarshalBinary(again); err != nil || !reflect.DeepEqual(first, second) {
			t.Fatalf("%v arrives as %v, %v", first, second, err)
		}
	})
}
