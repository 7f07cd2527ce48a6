package datatype

import "unsafe"

// A loop with a short stride, such as an array of padded structs, is moved a vector of memory at a
// time: a masked load, one permutation of the bytes, and a masked store, which leaves the gaps alone.

const (
	vectorSize = 64

	// fewestShuffled is how many turns make up for preparing the permutation.
	fewestShuffled = 64
)

// side is where one end of a shuffle is: in each step, the bytes of mask in the vector at start.
type side struct {
	start unsafe.Pointer
	step  int
	mask  uint64
}

// shuffled moves whole turns of a flat loop, and returns how many. It may decline, and may leave a few.
func (m mover) shuffled(l *loop, at, turns int, packed []byte) int {
	if !canShuffle || turns < fewestShuffled || l.stride > vectorSize || l.size > l.stride {
		return 0
	}
	lowest := l.pieces[0].offset
	for _, run := range l.pieces {
		lowest = min(lowest, run.offset)
	}
	perVector := vectorSize / l.stride
	stream := side{start: unsafe.Pointer(&packed[0])}
	memory := side{start: unsafe.Add(m.origin, at+lowest), step: perVector * l.stride}
	var toStream, toMemory [vectorSize]byte
	for turn := range perVector {
		for _, run := range l.pieces {
			if run.offset-lowest+run.size > l.stride {
				return 0 // the turns interleave
			}
			for i := range run.size {
				place := turn*l.stride + run.offset - lowest + i
				toStream[stream.step], toMemory[place] = byte(place), byte(stream.step)
				stream.mask |= 1 << stream.step
				memory.mask |= 1 << place
				stream.step++
			}
		}
	}
	steps := turns / perVector
	if m.unpack {
		shuffle(&memory, &stream, &toMemory, steps)
	} else {
		shuffle(&stream, &memory, &toStream, steps)
	}
	return steps * perVector
}
