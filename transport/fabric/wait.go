package fabric

import (
	"time"

	"golang.org/x/sys/unix"
)

// Providers differ in whether they can wake a sleeper, and many move data only while they are
// called. So all waiting here is by naps, with a call in between.
const (
	shortNap = 50 * time.Microsecond
	longNap  = 2 * time.Millisecond
	busyTend = time.Millisecond
	idleTend = 10 * time.Millisecond
)

func (e *endpoint) Arm() bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.progress(false)
	return !e.hasWork()
}

func (e *endpoint) hasWork() bool { return e.stirred || len(e.events) > 0 }

// Sleep naps for an eighth of the time that it has slept, which bounds the delay that it adds.
func (e *endpoint) Sleep() {
	e.mu.Lock()
	defer e.mu.Unlock()
	for start := time.Now(); !e.closed && !e.hasWork(); {
		length := min(max(time.Since(start)/8, shortNap), longNap)
		if e.busy() {
			length = shortNap
		}
		e.mu.Unlock()
		nap(length)
		e.mu.Lock()
		if e.closed {
			return
		}
		e.progress(false)
		if e.polled = true; e.refused && time.Since(start) > idleTend {
			e.refused = false
			return // a provider does not announce the room that it has made for itself
		}
	}
}

// busy reports whether a transfer is under way that may need this process to call the provider.
func (e *endpoint) busy() bool {
	return len(e.freeSends) < sendSlots || len(e.freeReads) < readSlots || len(e.exposed) > 0
}

// tend keeps the device going while nobody polls it.
func (e *endpoint) tend() {
	timer := time.NewTimer(0)
	defer timer.Stop()
	for {
		select {
		case <-e.closing:
			return
		case <-timer.C:
		}
		e.mu.Lock()
		interval := idleTend
		if !e.polled {
			for e.progress(false) {
				interval = busyTend
			}
			if e.busy() {
				interval = busyTend
			}
		}
		e.polled = false
		e.mu.Unlock()
		timer.Reset(interval)
	}
}

// await drives the device until done reports true, or for as long as it is worth lingering.
func (e *endpoint) await(done func() bool) {
	for start := time.Now(); !done() && time.Since(start) < linger; {
		if !e.progress(false) {
			nap(shortNap)
		}
	}
}

// nap is finer than time.Sleep, which rounds up to a millisecond in an idle process.
func nap(length time.Duration) {
	timeout := unix.NsecToTimeval(length.Nanoseconds())
	_, _ = unix.Select(0, nil, nil, nil, &timeout) // a signal only makes it shorter
}
