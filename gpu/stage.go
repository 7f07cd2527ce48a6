package gpu

import (
	"errors"
	"math/bits"
	"slices"

	"github.com/gorun-mpi/gorun/internal/opencl"
)

const (
	windowSize = 1 << 20 // from this length Go copies past the cache, where the device reads fastest
	minWindow  = 256 << 10
	readAhead  = 2  // windows
	maxWindows = 64 // enough for a collective that works through many blocks at once
)

// stage lets the host read and write a span of device memory during one call. It is a write-back
// cache of windows in pinned memory: reading runs ahead of the caller and writing behind, so the
// bus works while the host does. Any order of access is correct, and ascending runs are fast.
//
// The device's one queue orders each transfer after the kernels and transfers before it.
type stage struct {
	mover
	width   int       // of a window
	windows []*window // the oldest first
}

// window mirrors the part of the span that starts at start. Its extents count from there.
type window struct {
	pinned opencl.Pinned
	start  int
	valid  extent       // is up to date, once busy has ended
	dirty  extent       // is newer than the device's copy; within valid
	busy   opencl.Event // the transfer that is using pinned
	loaded bool         // it was read from the device
	spent  bool         // the caller has reached its end
}

type extent struct{ from, to int }

func (e extent) empty() bool           { return e.from == e.to }
func (e extent) covers(o extent) bool  { return e.from <= o.from && o.to <= e.to }
func (e extent) touches(o extent) bool { return e.from <= o.to && o.from <= e.to }

func (e extent) hull(o extent) extent {
	if e.empty() {
		return o
	}
	return extent{min(e.from, o.from), max(e.to, o.to)}
}

func newStage(s span) *stage {
	// Even a short span gets a few windows, or nothing would overlap.
	width := minWindow
	for width < windowSize && width*8 <= s.size {
		width *= 2
	}
	return &stage{mover: mover{span: s}, width: width}
}

// Size is the span's length in bytes.
func (s *stage) Size() int { return s.size }

// Pack copies from the span into dst.
func (s *stage) Pack(dst []byte, offset int) error {
	for len(dst) > 0 {
		bytes, err := s.view(offset, len(dst))
		if err != nil {
			return err
		}
		n := copy(dst, bytes)
		dst, offset = dst[n:], offset+n
	}
	return nil
}

// Unpack copies src into the span.
func (s *stage) Unpack(src []byte, offset int) error {
	for len(src) > 0 {
		w, part, err := s.room(offset, len(src))
		if err != nil {
			return err
		}
		bytes := w.pinned.Bytes[part.from:part.to]
		if &bytes[0] != &src[0] { // otherwise Room lent it
			copy(bytes, src)
		}
		w.valid, w.dirty = w.valid.hull(part), w.dirty.hull(part)
		if w.spent = part.to == s.length(w); w.spent {
			if err := s.store(w); err != nil {
				return err
			}
		}
		src, offset = src[len(bytes):], offset+len(bytes)
	}
	return nil
}

// View lends a reduction a stretch of the span. The stretches become the windows.
func (s *stage) View(offset, size int) ([]byte, error) {
	if offset == 0 {
		s.width = size
	}
	return s.view(offset, size)
}

// Room lends a reduction the memory for a stretch of its result.
func (s *stage) Room(offset, size int) ([]byte, error) {
	if offset == 0 {
		s.width = size
	}
	w, part, err := s.room(offset, size)
	if err != nil {
		return nil, err
	}
	return w.pinned.Bytes[part.from:part.to], nil
}

// view returns as many of the size bytes from offset as one window holds.
func (s *stage) view(offset, size int) ([]byte, error) {
	w, part, err := s.locate(offset, size)
	if err == nil && !w.valid.covers(part) {
		err = s.load(w)
	}
	if err == nil && w.loaded { // otherwise the caller is passing on what it has just written
		err = s.loadAfter(w)
	}
	if err != nil {
		return nil, err
	}
	w.spent = part.to == s.length(w)
	return w.pinned.Bytes[part.from:part.to], w.busy.Wait()
}

// room is locate for a part that is about to be overwritten.
func (s *stage) room(offset, size int) (*window, extent, error) {
	w, part, err := s.locate(offset, size)
	if err == nil && !w.valid.touches(part) {
		err = s.store(w)
		w.valid = extent{}
	}
	if err != nil {
		return nil, part, err
	}
	return w, part, w.busy.Wait()
}

// finish returns once the device has all that was written, and gives back the pinned memory.
func (s *stage) finish() error {
	err := s.settle()
	for _, w := range s.windows {
		err = errors.Join(err, s.store(w))
	}
	for _, w := range s.windows {
		err = errors.Join(err, w.busy.Wait())
		s.device.keepPinned(w.pinned)
	}
	s.windows = nil
	return err
}

func (s *stage) length(w *window) int { return min(s.width, s.size-w.start) }

// locate returns the window that holds offset, and its part of the size bytes from there.
func (s *stage) locate(offset, size int) (*window, extent, error) {
	from := offset % s.width
	part := extent{from, min(from+size, s.width)}
	if w := s.find(offset - from); w != nil {
		return w, part, nil
	}
	w, err := s.add(offset - from)
	return w, part, err
}

func (s *stage) find(start int) *window {
	for _, w := range s.windows {
		if w.start == start {
			return w
		}
	}
	return nil
}

// add makes an empty window. It leaves the newest spent window alone, whose transfer has only
// just begun.
func (s *stage) add(start int) (*window, error) {
	spent := func(w *window) bool { return w.spent }
	oldest := slices.IndexFunc(s.windows, spent)
	if oldest < 0 || !slices.ContainsFunc(s.windows[oldest+1:], spent) {
		if len(s.windows) < maxWindows {
			pinned, err := s.device.takePinned(s.width)
			if err != nil {
				return nil, err
			}
			s.windows = append(s.windows, &window{pinned: pinned, start: start})
			return s.windows[len(s.windows)-1], nil
		}
		oldest = max(oldest, 0)
	}
	w := s.windows[oldest]
	if err := errors.Join(s.store(w), w.busy.Wait()); err != nil {
		return nil, err
	}
	*w = window{pinned: w.pinned, start: start}
	s.windows = append(slices.Delete(s.windows, oldest, oldest+1), w)
	return w, nil
}

// load starts to read all of a window from the device.
func (s *stage) load(w *window) error {
	err := errors.Join(s.store(w), w.busy.Wait())
	if err == nil {
		w.busy, err = s.device.cl.Queue.StartRead(w.pinned.Bytes[:s.length(w)], s.memory, s.offset+w.start)
	}
	if err == nil {
		w.valid, w.loaded = extent{0, s.length(w)}, true
	}
	return err
}

// loadAfter starts to read the windows that follow w, while there is room for them.
func (s *stage) loadAfter(w *window) error {
	w.spent = false // so that add leaves it alone
	for i := 1; i <= readAhead && len(s.windows) < maxWindows; i++ {
		if start := w.start + i*s.width; start < s.size && s.find(start) == nil {
			next, err := s.add(start)
			if err != nil {
				return err
			}
			if err := s.load(next); err != nil {
				return err
			}
		}
	}
	return nil
}

// store starts to write what is dirty to the device. A window that is dirty is not busy.
func (s *stage) store(w *window) (err error) {
	if dirty := w.dirty; !dirty.empty() {
		w.dirty = extent{}
		w.busy, err = s.device.cl.Queue.StartWrite(w.pinned.Bytes[dirty.from:dirty.to], s.memory, s.offset+w.start+dirty.from)
	}
	return err
}

// takePinned returns at least size bytes. Pinning is slow, so the device keeps what it has pinned.
func (d *Device) takePinned(size int) (opencl.Pinned, error) {
	size = max(windowSize, 1<<bits.Len(uint(size-1))) // few sizes, so that they are used again
	d.mu.Lock()
	for i, pinned := range slices.Backward(d.spare) {
		if len(pinned.Bytes) == size {
			d.spare = slices.Delete(d.spare, i, i+1)
			d.mu.Unlock()
			return pinned, nil
		}
	}
	d.mu.Unlock()
	return d.cl.Context.NewPinned(d.cl.Queue, size)
}

func (d *Device) keepPinned(pinned opencl.Pinned) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.spare = append(d.spare, pinned)
}
