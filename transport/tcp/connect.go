package tcp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"os"
	"strings"
	"syscall"
	"time"

	"github.com/gorun-mpi/gorun/transport"
)

const (
	// headStart is how long each of a peer's addresses is tried before the next joins the race.
	headStart = 100 * time.Millisecond

	// maxGreetings bounds what strangers can tie up. Further callers wait in the kernel's queue.
	maxGreetings = 512

	anyPeer transport.Peer = -1
)

// patience bounds a dial and its handshake, and the wait for an acknowledgement.
// It allows a lost SYN three more tries.
var patience = 12 * time.Second

// errSurplus ends a sound connection between processes that have settled on another.
var errSurplus = errors.New("the peer turned the connection down")

func (e *endpoint) acceptAll() {
	greetings := make(chan struct{}, maxGreetings)
	for e.ctx.Err() == nil {
		conn, err := e.listener.AcceptTCP()
		if err != nil {
			pause(e.ctx, headStart) // for descriptors to come free; a dialler reports it if none does
			continue
		}
		greetings <- struct{}{}
		e.workers.Go(func() {
			defer func() { <-greetings }()
			_ = e.greet(conn, anyPeer, time.Now().Add(patience)) // a failure is the dialler's to report
		})
	}
}

// dial races a peer's addresses until the stream has a connection, which may also be one that
// the peer has dialled.
func (s *stream) dial(hostName string, targets []netip.AddrPort) {
	e := s.endpoint
	ctx, cancel := context.WithTimeout(e.ctx, patience)
	defer cancel()
	outcomes := make(chan error, len(targets))
	var failures []string
	crossed := false
	for started := 0; len(failures) < len(targets); {
		var next <-chan time.Time
		if started < len(targets) {
			target := targets[started]
			e.workers.Go(func() { outcomes <- fmt.Errorf("%s: %w", target, cause(s.try(ctx, target))) })
			started, next = started+1, time.After(headStart)
		}
		select {
		case <-s.settled:
			return
		case <-next:
		case err := <-outcomes:
			failures = append(failures, err.Error())
			crossed = crossed || errors.Is(err, errSurplus)
		}
	}
	// The peer's own dial may be about to succeed, and if it turned ours down, that is why.
	lastChance := time.After(headStart)
	if crossed {
		lastChance = time.After(time.Until(deadline(ctx)))
	}
	select {
	case <-s.settled:
	case <-e.ctx.Done():
	case <-lastChance:
		s.giveUp(fmt.Errorf("cannot connect to host %s by TCP (%s); if a firewall is in the way, "+
			"--ports and --iface keep the job to what it allows", hostName, strings.Join(failures, "; ")))
	}
}

func (s *stream) try(ctx context.Context, target netip.AddrPort) error {
	for {
		conn, err := s.endpoint.dialer.DialContext(ctx, "tcp", target.String())
		if err == nil {
			return s.endpoint.greet(conn.(*net.TCPConn), s.peer, deadline(ctx))
		}
		// Under --ports a pair has only one possible connection, which the peer may be opening.
		taken := errors.Is(err, syscall.EADDRNOTAVAIL) || errors.Is(err, syscall.EADDRINUSE)
		if !taken || !pause(ctx, headStart) {
			return err
		}
	}
}

// greet authenticates a connection, and gives it to its stream unless that has one already.
// Of two processes the one with the lower number decides, and sends a byte if it takes this one.
func (e *endpoint) greet(conn *net.TCPConn, expected transport.Peer, deadline time.Time) error {
	defer conn.Close()
	defer context.AfterFunc(e.ctx, func() { _ = conn.SetDeadline(time.Now()) })()
	if err := errors.Join(conn.SetDeadline(deadline), e.ctx.Err()); err != nil {
		return err
	}
	local, remote := addrPort(conn.LocalAddr()), addrPort(conn.RemoteAddr())
	h := handshake{secret: e.config.Secret, self: e.config.Self, local: local, encrypt: e.encrypts(remote.Addr())}
	if expected != anyPeer {
		h.dialled = remote
	} else if !e.offers(local.Addr()) {
		return errStranger
	}
	met, err := h.run(conn)
	if err != nil {
		return err
	}
	if expected != anyPeer && met.peer != expected {
		return fmt.Errorf("process %d answers there", met.peer)
	}
	deciding := e.config.Self < met.peer
	var sealed *cipher
	var verdicts io.Reader = conn
	if met.encrypt {
		if sealed, err = newCipher(conn, met.key, deciding); err != nil {
			return err
		}
		verdicts = sealed.session
	}
	if !deciding {
		if _, err := io.ReadFull(verdicts, make([]byte, 1)); err != nil {
			return errSurplus
		}
	}
	return e.adopt(met.peer, conn, sealed, deciding)
}

func (e *endpoint) adopt(peer transport.Peer, conn *net.TCPConn, sealed *cipher, deciding bool) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	s := e.stream(peer)
	if s.wire != nil || s.mute || e.closed {
		return errSurplus
	}
	socket, err := detach(conn)
	if err != nil {
		return err
	}
	s.socket, s.wire, s.remote = socket, socket, addrPort(conn.RemoteAddr())
	socket.tune(s.remote.Addr().IsLoopback())
	if sealed != nil {
		s.wire = sealed.over(socket)
	}
	if deciding {
		s.splice([]byte{1})
	}
	close(s.settled)
	s.flush()
	s.schedule()
	s.post()
	return nil
}

func (s *stream) giveUp(err error) {
	s.endpoint.mu.Lock()
	defer s.endpoint.mu.Unlock()
	if s.wire == nil && !s.mute {
		s.failure = err
		s.silence()
		s.post()
	}
}

// cause strips an error of the addresses and system calls that package net wraps it in.
func cause(err error) error {
	if errors.Is(err, os.ErrDeadlineExceeded) || errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("no answer in %v", patience)
	}
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return errno
	}
	return err
}

func deadline(ctx context.Context) time.Time {
	t, _ := ctx.Deadline()
	return t
}

// pause reports false if ctx ends before the time has passed.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
