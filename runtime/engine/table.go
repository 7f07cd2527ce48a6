package engine

// key is the part of an envelope that matching looks at.
type key struct {
	context uint64
	address address
}

// address is a source in the high half and a tag in the low.
type address uint64

func addressOf(source, tag int32) address { return address(uint32(source))<<32 | address(uint32(tag)) }

func keyOf(v *Envelope) key { return key{v.Context, addressOf(v.Source, v.Tag)} }

// table is a hash table of queues, one for each key. Its entries live inside their items, so that
// nothing is allocated and any entry can leave in constant time, which Go's map cannot offer.
type table[T any] struct {
	buckets []*entry[T]
	keys    int
}

type entry[T any] struct {
	key        key
	item       *T
	next, prev *entry[T] // the ring of entries with this key, oldest first
	chain      *entry[T] // of a ring's oldest entry: the bucket's next ring
}

func (n *entry[T]) linkBefore(other *entry[T]) {
	n.next, n.prev = other, other.prev
	n.prev.next, other.prev = n, n
}

func (n *entry[T]) unlink() { n.prev.next, n.next.prev = n.next, n.prev }

// find returns the pointer that leads, or would lead, to the oldest entry with a key.
func (t *table[T]) find(k key) **entry[T] {
	const golden = 0x9e3779b97f4a7c15
	mixed := (k.context ^ uint64(k.address) ^ uint64(k.address)>>21) * golden
	link := &t.buckets[int(mixed>>32)&(len(t.buckets)-1)]
	for *link != nil && (*link).key != k {
		link = &(*link).chain
	}
	return link
}

// oldest returns the first entry with a key, or nil.
func (t *table[T]) oldest(k key) *entry[T] {
	if t.keys == 0 {
		return nil
	}
	return *t.find(k)
}

func (t *table[T]) push(n *entry[T], k key, item *T) {
	if 2*t.keys >= len(t.buckets) {
		t.grow()
	}
	n.key, n.item, n.chain = k, item, nil
	link := t.find(k)
	if first := *link; first != nil {
		n.linkBefore(first)
		return
	}
	n.next, n.prev, *link = n, n, n
	t.keys++
}

func (t *table[T]) remove(n *entry[T]) {
	link := t.find(n.key)
	if n.next == n {
		*link = n.chain
		t.keys--
		return
	}
	n.unlink()
	if *link == n {
		n.next.chain, *link = n.chain, n.next
	}
}

func (t *table[T]) grow() {
	old := t.buckets
	t.buckets = make([]*entry[T], max(64, 2*len(old)))
	for _, first := range old {
		for first != nil {
			following := first.chain
			first.chain = nil
			*t.find(first.key) = first
			first = following
		}
	}
}
