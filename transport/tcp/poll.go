package tcp

import (
	"errors"
	"fmt"

	"golang.org/x/sys/unix"
)

// Each look at the network is a system call, which would slow the shared memory that is polled
// beside it. So after quietAfter fruitless calls, Poll looks only once in quietStride.
const (
	quietAfter  = 2048
	quietStride = 16
)

func (e *endpoint) Poll() bool {
	e.polling = true
	worked := e.chores.Load() && e.doChores()
	if len(e.live) > 0 && (e.idle < quietAfter || e.idle%quietStride == 0 || e.config.Crowded) {
		worked = e.receive() || worked
	}
	if worked && e.chores.Load() {
		e.mu.Lock()
		e.flushBacklog() // what the Sink has sent
		e.mu.Unlock()
	}
	e.polling = false
	if e.idle++; worked {
		e.idle = 0
	}
	return worked
}

// receive reads the stream that spoke last without asking first, since it is likely to speak
// next and asking costs as much as reading.
func (e *endpoint) receive() (worked bool) {
	if s := e.recent; s != nil {
		e.turn++
		if worked = s.receive(); len(e.live) == 1 && !s.ended || worked && e.turn%fairTurn != 0 {
			return worked
		}
	}
	for _, descriptor := range e.poller.ready() {
		if s := e.live[descriptor]; s != nil {
			worked = s.receive() || worked
		}
	}
	return worked
}

// fairTurn is how often the other streams are asked although the recent one has data.
const fairTurn = 8

// doChores flushes, and attends to the streams that have posted.
func (e *endpoint) doChores() bool {
	e.mu.Lock()
	worked := e.flushBacklog() || len(e.news) > 0
	e.attended, e.news = e.news, e.attended[:0]
	for _, s := range e.attended {
		s.inNews = false
	}
	e.chores.Store(len(e.backlog) > 0)
	e.mu.Unlock()
	for _, s := range e.attended {
		s.attend()
	}
	return worked
}

func (s *stream) attend() {
	e := s.endpoint
	e.mu.Lock()
	connected, failure := s.wire != nil, s.failure
	e.mu.Unlock()
	switch {
	case s.ended:
		for len(s.fetches) > 0 {
			s.endFetch(errors.New("the TCP connection has ended"))
		}
	case connected:
		if !s.watched {
			if err := e.poller.add(s.socket); err != nil {
				s.end(fmt.Errorf("cannot watch it: %w", err))
				return
			}
			s.watched, e.live[int(s.socket)] = true, s
		}
		s.receive()
	case failure != nil:
		s.Drop()
		e.sink.Broken(s.peer, failure)
	}
}

func (e *endpoint) Arm() bool {
	e.idle = 0
	e.mu.Lock()
	defer e.mu.Unlock()
	return !e.flushBacklog() && len(e.news) == 0 && (len(e.live) == 0 || len(e.poller.ready()) == 0)
}

func (e *endpoint) Sleep() {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.closed || len(e.news) > 0 {
		return
	}
	watched := []unix.PollFd{{Fd: int32(e.bell.in), Events: unix.POLLIN}}
	for _, s := range e.streams {
		if s.wire != nil {
			watched = append(watched, unix.PollFd{Fd: int32(s.socket), Events: s.awaited()})
		}
	}
	e.sleepers++
	e.mu.Unlock()
	_, _ = unix.Poll(watched, -1) // a signal only makes Sleep return early
	e.mu.Lock()
	if e.sleepers--; e.sleepers > 0 {
		return
	}
	if e.closed {
		e.bell.close()
	} else if watched[0].Revents != 0 {
		e.bell.quiet()
	}
}

func (s *stream) awaited() int16 {
	if s.unwritten() {
		return unix.POLLIN | unix.POLLOUT
	}
	return unix.POLLIN
}

// ring ends a Sleep that is under way. The caller holds mu.
func (e *endpoint) ring() {
	if e.sleepers > 0 {
		e.bell.ring()
	}
}
