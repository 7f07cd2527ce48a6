package engine

// pattern says which parts of a receive's key are wildcards.
type pattern uint8

const (
	exact     pattern = 0
	anySource pattern = 1
	anyTag    pattern = 2
	patterns  pattern = 4
)

func patternOf(v *Envelope) (p pattern) {
	if v.Source == AnySource {
		p |= anySource
	}
	if v.Tag == AnyTag {
		p |= anyTag
	}
	return p
}

// key is the key of the receives of this pattern that match a message.
func (p pattern) key(message *Envelope) key {
	source, tag := message.Source, message.Tag
	if p&anySource != 0 {
		source = AnySource
	}
	if p&anyTag != 0 {
		tag = AnyTag
	}
	return key{message.Context, addressOf(source, tag)}
}

// postedReceives are the receives that no message has matched. They wait in a plain list, in which
// most meet their message when they are first. One that a message passes over is hashed under its
// own key, wildcards and all, so a message looks under at most four keys and takes the oldest.
type postedReceives struct {
	table     table[request]
	wildcards int // in the table
	sequence  uint64
	fresh     entry[request] // the head of the list, all of which is newer than the table
}

func (q *postedReceives) add(r *request) {
	if q.fresh.next == nil {
		q.fresh.next, q.fresh.prev = &q.fresh, &q.fresh
	}
	r.entry.item = r
	r.entry.linkBefore(&q.fresh)
}

func (q *postedReceives) remove(r *request) {
	if !r.indexed {
		r.entry.unlink()
		return
	}
	if r.pattern != exact {
		q.wildcards--
	}
	q.table.remove(&r.entry)
}

// take removes and returns the receive that a message matches, or nil.
func (q *postedReceives) take(message *Envelope) *request {
	if q.table.keys > 0 {
		if r := q.oldestIndexed(message); r != nil {
			q.remove(r)
			return r
		}
	}
	for n := q.fresh.next; n != nil && n != &q.fresh; n = q.fresh.next {
		n.unlink()
		if r := n.item; r.pattern.key(message) == keyOf(&r.envelope) {
			return r
		}
		q.index(n.item)
	}
	return nil
}

func (q *postedReceives) index(r *request) {
	q.sequence++
	r.sequence, r.indexed = q.sequence, true
	if r.pattern != exact {
		q.wildcards++
	}
	q.table.push(&r.entry, keyOf(&r.envelope), r)
}

func (q *postedReceives) oldestIndexed(message *Envelope) *request {
	found := q.table.oldest(keyOf(message))
	for p := anySource; q.wildcards > 0 && p < patterns; p++ {
		if n := q.table.oldest(p.key(message)); n != nil && (found == nil || n.item.sequence < found.item.sequence) {
			found = n
		}
	}
	if found == nil {
		return nil
	}
	return found.item
}

// unexpectedMessages are the messages that no receive has matched. Each is filed under the key of
// every pattern that the program has used, so a receive looks under its own key alone.
type unexpectedMessages struct {
	table          table[message]
	filed          [patterns]bool
	oldest, newest *message
}

func (q *unexpectedMessages) add(m *message) {
	m.older, m.newer = q.newest, nil
	if q.newest == nil {
		q.oldest = m
	} else {
		q.newest.newer = m
	}
	q.newest = m
	for p := range patterns {
		if q.filed[p] {
			q.table.push(&m.entries[p], p.key(&m.envelope), m)
		}
	}
}

func (q *unexpectedMessages) remove(m *message) {
	if m.older == nil {
		q.oldest = m.newer
	} else {
		m.older.newer = m.newer
	}
	if m.newer == nil {
		q.newest = m.older
	} else {
		m.newer.older = m.older
	}
	for p := range patterns {
		if q.filed[p] {
			q.table.remove(&m.entries[p])
		}
	}
}

// find returns the oldest message that a receive matches, or nil.
func (q *unexpectedMessages) find(receive *Envelope) *message {
	if q.oldest == nil {
		return nil
	}
	q.file(patternOf(receive))
	if n := q.table.oldest(keyOf(receive)); n != nil {
		return n.item
	}
	return nil
}

// findOffer returns the unmatched message that stands for a peer's send, or nil.
func (q *unexpectedMessages) findOffer(k key, from *peer, send uint64) *message {
	q.file(exact)
	first := q.table.oldest(k)
	for n := first; n != nil; {
		if m := n.item; m.from == from && m.offer.send == send {
			return m
		}
		if n = n.next; n == first {
			break
		}
	}
	return nil
}

func (q *unexpectedMessages) file(p pattern) {
	if q.filed[p] {
		return
	}
	q.filed[p] = true
	for m := q.oldest; m != nil; m = m.newer {
		q.table.push(&m.entries[p], p.key(&m.envelope), m)
	}
}
