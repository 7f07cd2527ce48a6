package datatype

import (
	"slices"
	"unsafe"
)

// mover copies between packed bytes and the memory that a layout describes.
//
// Places in memory stay integers, counted from origin, until bytes are copied: origin may be nil
// (MPI_BOTTOM), and a sum of displacements on the way may point at nothing.
type mover struct {
	origin unsafe.Pointer
	unpack bool
}

// piece moves all of packed, which stands for p's bytes from skip on. The piece is placed at at.
func (m mover) piece(p piece, at, skip int, packed []byte) {
	at += p.offset
	l := p.loop
	if l == nil {
		m.run(at+skip, packed)
		return
	}
	if skip >= l.size {
		at += skip / l.size * l.stride
		skip %= l.size
	}
	for len(packed) > 0 {
		turns, n := 1, min(len(packed), l.size-skip)
		if skip == 0 && l.flat && len(l.pieces) <= shortBody && len(packed) >= 2*l.size {
			turns = len(packed) / l.size
			n = turns * l.size
			m.columns(l, at, turns, packed)
		} else {
			m.turn(&l.body, at, skip, packed[:n])
		}
		at, skip, packed = at+turns*l.stride, 0, packed[n:]
	}
}

// turn is like piece, for one turn through a body.
func (m mover) turn(b *body, at, skip int, packed []byte) {
	i := 0
	if skip > 0 {
		i, _ = slices.BinarySearch(b.ends, skip+1)
		skip -= b.ends[i] - b.pieces[i].size
	}
	for len(packed) > 0 {
		if skip == 0 && b.width > 0 && len(packed) >= b.width {
			runs := len(packed) / b.width
			m.listed(b.pieces[i:i+runs], b.width, at, packed)
			i, packed = i+runs, packed[runs*b.width:]
			continue
		}
		n := min(len(packed), b.pieces[i].size-skip)
		m.piece(b.pieces[i], at, skip, packed[:n])
		i, skip, packed = i+1, 0, packed[n:]
	}
}

// tile is how many turns of a loop are moved together: few enough to stay in the first cache.
const tile = 64

// columns moves whole turns of a flat loop. It takes one run through many turns before the next
// run, so that each copy loop has one width.
func (m mover) columns(l *loop, at, turns int, packed []byte) {
	step := tile
	if len(l.pieces) == 1 {
		step = turns
	}
	for done := m.shuffled(l, at, turns, packed); done < turns; done += step {
		for i, run := range l.pieces {
			dst := walk{unsafe.Pointer(&packed[done*l.size+l.ends[i]-run.size]), l.size}
			src := walk{unsafe.Add(m.origin, at+done*l.stride+run.offset), l.stride}
			if m.unpack {
				dst, src = src, dst
			}
			copyStrided(dst, src, run.size, min(step, turns-done))
		}
	}
}

func (m mover) run(at int, packed []byte) {
	memory := unsafe.Slice((*byte)(unsafe.Add(m.origin, at)), len(packed))
	if m.unpack {
		copy(memory, packed)
	} else {
		copy(packed, memory)
	}
}
