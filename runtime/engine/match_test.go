package engine

import (
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func matches(receive, message *Envelope) bool {
	return receive.Context == message.Context &&
		(receive.Source == AnySource || receive.Source == message.Source) &&
		(receive.Tag == AnyTag || receive.Tag == message.Tag)
}

// The hashed queues must pair exactly as a scan of two lists in order does.
func TestMatchingAgreesWithALinearScan(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var posted postedReceives
		var arrived unexpectedMessages
		var receives []*request
		var messages []*message
		tags := rapid.Int32Range(0, rapid.SampledFrom([]int32{1, 200}).Draw(t, "tags"))
		draw := func() Envelope {
			return Envelope{Context: rapid.Uint64Range(0, 1).Draw(t, "context"), Source: rapid.Int32Range(0, 2).Draw(t, "source"), Tag: tags.Draw(t, "tag")}
		}
		for range rapid.IntRange(1, 500).Draw(t, "steps") {
			switch envelope := draw(); rapid.IntRange(0, 6).Draw(t, "action") {
			case 0, 1, 2:
				i := slices.IndexFunc(receives, func(r *request) bool { return matches(&r.envelope, &envelope) })
				if got := posted.take(&envelope); (got == nil) != (i < 0) || got != nil && got != receives[i] {
					t.Fatalf("%+v did not take receive %d", envelope, i)
				} else if got != nil {
					receives = slices.Delete(receives, i, i+1)
				} else {
					messages = append(messages, &message{envelope: envelope})
					arrived.add(messages[len(messages)-1])
				}
			case 3, 4, 5:
				r := &request{}
				r.pattern = pattern(rapid.IntRange(0, 3).Draw(t, "pattern"))
				k := r.pattern.key(&envelope)
				r.envelope = Envelope{Context: k.context, Source: int32(k.address >> 32), Tag: int32(k.address)}
				i := slices.IndexFunc(messages, func(m *message) bool { return matches(&r.envelope, &m.envelope) })
				if got := arrived.find(&r.envelope); (got == nil) != (i < 0) || got != nil && got != messages[i] {
					t.Fatalf("%+v did not find message %d", r.envelope, i)
				} else if got != nil {
					arrived.remove(got)
					messages = slices.Delete(messages, i, i+1)
				} else {
					posted.add(r)
					receives = append(receives, r)
				}
			case 6:
				if len(receives) > 0 {
					i := rapid.IntRange(0, len(receives)-1).Draw(t, "cancelled")
					posted.remove(receives[i])
					receives = slices.Delete(receives, i, i+1)
				}
			}
		}
	})
}
