package datatype

// piece is a compiled type: size bytes, which lie in one run at offset or follow a loop from there.
// Compiling forgets what the elements are, and merges whatever is adjacent or evenly spaced.
type piece struct {
	offset, size int
	loop         *loop // nil for a run
}

// loop is count turns through a body, each stride bytes further on in memory.
type loop struct {
	count, stride int
	body
}

// body is a list of pieces, none of them empty.
type body struct {
	pieces []piece
	ends   []int // where each piece ends in the packed bytes of a turn
	size   int
	flat   bool // all the pieces are runs
	width  int  // the length of every run if flat and they agree, or else 0
}

// shortBody is the most pieces that are worth copying to save a level of nesting.
const shortBody = 16

func newBody(pieces ...piece) body {
	b := body{pieces: pieces, ends: make([]int, len(pieces)), flat: true, width: pieces[0].size}
	for i, p := range pieces {
		b.size += p.size
		b.ends[i] = b.size
		b.flat = b.flat && p.loop == nil
		if !b.flat || p.size != b.width {
			b.width = 0
		}
	}
	return b
}

func (p piece) shifted(by int) piece {
	p.offset += by
	return p
}

// repeated returns count copies of p, stride bytes apart.
func (p piece) repeated(count, stride int) piece {
	all := piece{offset: p.offset, size: p.size * count}
	switch inner := p.loop; {
	case count == 1:
		return p
	case all.size == 0 || inner == nil && stride == p.size:
	case inner != nil && inner.count == 1:
		all.loop = &loop{count, stride, inner.body}
	case inner != nil && inner.count*inner.stride == stride:
		all.loop = &loop{count * inner.count, inner.stride, inner.body}
	default:
		all.loop = &loop{count, stride, newBody(p.shifted(-p.offset))}
	}
	return all
}

// appendPiece adds p to a list that is to be joined.
func appendPiece(pieces []piece, p piece) []piece {
	if p.loop != nil && p.loop.count == 1 && p.loop.flat && len(p.loop.pieces) <= shortBody {
		for _, run := range p.loop.pieces {
			pieces = appendPiece(pieces, run.shifted(p.offset))
		}
		return pieces
	}
	if len(pieces) > 0 {
		if last := &pieces[len(pieces)-1]; last.loop == nil && p.loop == nil && last.offset+last.size == p.offset {
			last.size += p.size
			return pieces
		}
	}
	return append(pieces, p)
}

// join returns the piece that goes through the given ones in order.
func join(pieces []piece) piece {
	switch len(pieces) {
	case 0:
		return piece{}
	case 1:
		return pieces[0]
	}
	stride := pieces[1].offset - pieces[0].offset
	for i, p := range pieces[1:] {
		if p != pieces[i].shifted(stride) {
			all := newBody(pieces...)
			return piece{size: all.size, loop: &loop{count: 1, body: all}}
		}
	}
	return pieces[0].repeated(len(pieces), stride)
}
