package datatype

import "unsafe"

// The loops here are instantiated for arrays of bytes, which the compiler moves through registers
// at any alignment. They check no bounds.

// walk is a series of evenly spaced addresses.
type walk struct {
	start  unsafe.Pointer
	stride int
}

// copyStrided copies count runs of width bytes.
func copyStrided(dst, src walk, width, count int) {
	switch width {
	case 1:
		copyEvery[[1]byte](dst, src, count)
	case 2:
		copyEvery[[2]byte](dst, src, count)
	case 4:
		copyEvery[[4]byte](dst, src, count)
	case 8:
		copyEvery[[8]byte](dst, src, count)
	case 12:
		copyEvery[[12]byte](dst, src, count)
	case 16:
		copyEvery[[16]byte](dst, src, count)
	default:
		for i := range count {
			to, from := unsafe.Add(dst.start, i*dst.stride), unsafe.Add(src.start, i*src.stride)
			copy(unsafe.Slice((*byte)(to), width), unsafe.Slice((*byte)(from), width))
		}
	}
}

// copyEvery leaves at least one run to its second loop, so that no pointer passes the last run.
func copyEvery[T any](dst, src walk, count int) {
	to, from := dst.start, src.start
	for ; count > 4; count -= 4 {
		*(*T)(to) = *(*T)(from)
		*(*T)(unsafe.Add(to, dst.stride)) = *(*T)(unsafe.Add(from, src.stride))
		to, from = unsafe.Add(to, 2*dst.stride), unsafe.Add(from, 2*src.stride)
		*(*T)(to) = *(*T)(from)
		*(*T)(unsafe.Add(to, dst.stride)) = *(*T)(unsafe.Add(from, src.stride))
		to, from = unsafe.Add(to, 2*dst.stride), unsafe.Add(from, 2*src.stride)
	}
	for i := range count {
		*(*T)(unsafe.Add(to, i*dst.stride)) = *(*T)(unsafe.Add(from, i*src.stride))
	}
}

// listed moves runs that are all width bytes long.
func (m mover) listed(runs []piece, width, at int, packed []byte) {
	switch width {
	case 4:
		moveEach[[4]byte](m, runs, at, packed)
	case 8:
		moveEach[[8]byte](m, runs, at, packed)
	case 16:
		moveEach[[16]byte](m, runs, at, packed)
	default:
		for i, run := range runs {
			m.run(at+run.offset, packed[i*width:][:width])
		}
	}
}

func moveEach[T any](m mover, runs []piece, at int, packed []byte) {
	values := unsafe.Slice((*T)(unsafe.Pointer(&packed[0])), len(runs))
	if m.unpack {
		for i := range runs {
			*(*T)(unsafe.Add(m.origin, at+runs[i].offset)) = values[i]
		}
		return
	}
	for i := range runs {
		values[i] = *(*T)(unsafe.Add(m.origin, at+runs[i].offset))
	}
}
