package model

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/gorun-mpi/gorun/runtime/core"
	"github.com/gorun-mpi/gorun/runtime/engine"
)

// Run runs one rank's part of the program that a seed gives, with messages of up to longest bytes.
func Run(ctx context.Context, world *core.Comm, seed uint64, longest int) error {
	random := rand.New(rand.NewPCG(seed, 0))
	lanes, ctx := errgroup.WithContext(ctx)
	for number := range 1 + random.Uint64N(4) {
		colors := make([]int, world.Size())
		for rank, kinds := 0, 1+random.IntN(2); rank < len(colors); rank++ {
			colors[rank] = random.IntN(kinds)
		}
		color := colors[world.Rank()]
		c, err := world.Split(ctx, color, random.Perm(world.Size())[world.Rank()])
		if err != nil {
			return errors.Join(err, lanes.Wait())
		}
		l := &lane{
			comm: c, longest: longest,
			shared: rand.New(rand.NewPCG(seed, number<<8|uint64(color))),
			own:    rand.New(rand.NewPCG(seed, number<<8|uint64(world.Rank())<<32)),
		}
		lanes.Go(func() error { return errors.Join(l.run(ctx), c.Close()) })
	}
	if err := lanes.Wait(); err != nil {
		return fmt.Errorf("seed %d: %w", seed, err)
	}
	return nil
}

type lane struct {
	comm    *core.Comm
	longest int
	shared  *rand.Rand // gives the same on all of the lane's ranks
	own     *rand.Rand
}

func (l *lane) run(ctx context.Context) error {
	for range 1 + l.shared.IntN(4) {
		// The gather also keeps a wildcard from matching a message of the next round.
		for _, step := range []func(context.Context) error{l.exchange, l.gather, l.raceCancellations, l.gather} {
			if err := step(ctx); err != nil {
				return err
			}
		}
	}
	return nil
}

// dawdle now and then takes long enough for peers to fall asleep, and the background to take over.
func (l *lane) dawdle() {
	if l.own.IntN(40) == 0 {
		time.Sleep(time.Duration(l.own.IntN(4000)) * time.Microsecond)
	}
}

type pending struct {
	request core.Request
	memory  memory
	status  core.Status
}

func (l *lane) exchange(ctx context.Context) error {
	c := l.comm
	var due []message
	var started []pending
	room := 0
	for _, m := range randomMessages(l.shared, c.Size(), l.longest) {
		if m.to == c.Rank() {
			due, room = append(due, m), max(room, m.size+1)
		}
		if m.from == c.Rank() {
			src, err := newMemory(c.Runtime(), m.layout, m.size)
			if err != nil {
				return err
			}
			fill(src.bytes, m.serial)
			started = append(started, pending{request: c.Isend(src.buffer(), m.to, m.tag, m.mode), memory: src})
			l.dawdle()
		}
	}
	sends, receives := len(started), randomReceives(l.own, due)
	for _, r := range receives {
		p, err := l.startReceive(ctx, r, room)
		if err != nil {
			return err
		}
		started = append(started, p)
		l.dawdle()
	}
	if err := l.finish(ctx, started, sends); err != nil {
		return err
	}
	for i, r := range receives {
		got := started[sends+i]
		var want *message
		want, due = take(due, got.status.Source, r.tag)
		if want == nil || r.from != core.AnySource && r.from != want.from ||
			got.status.Tag != want.tag || got.status.Size != want.size || !holds(got.memory.bytes, want.serial, want.size) {
			return fmt.Errorf("rank %d: receive %+v got %+v, and the model gives %+v", c.Rank(), r, got.status, want)
		}
		if err := got.memory.release(); err != nil {
			return err
		}
	}
	return nil
}

func (l *lane) startReceive(ctx context.Context, r receive, room int) (pending, error) {
	dst, err := newMemory(l.comm.Runtime(), r.layout, room)
	if err != nil {
		return pending{}, err
	}
	if !r.probes {
		return pending{request: l.comm.Irecv(dst.buffer(), r.from, r.tag), memory: dst}, nil
	}
	m, err := l.comm.Probe(ctx, r.from, r.tag)
	if err != nil {
		return pending{}, err
	}
	return pending{request: m.Irecv(dst.buffer()), memory: dst}, nil
}

// finish completes the requests in a random order and by random means. The first are sends.
func (l *lane) finish(ctx context.Context, started []pending, sends int) (err error) {
	for left := l.own.Perm(len(started)); len(left) > 0; {
		next, done := 0, false
		if l.own.IntN(3) == 0 {
			if next, err = core.WaitAny(ctx, len(left), func(i int) core.Request { return started[left[i]].request }); err != nil {
				return err
			}
		}
		p := &started[left[next]]
		if l.own.IntN(3) == 0 {
			p.status, done, err = p.request.Test()
		}
		if !done {
			p.status, err = p.request.Wait(ctx)
		}
		if err == nil && left[next] < sends {
			err = p.memory.release()
		}
		if err != nil {
			return err
		}
		left = slices.Delete(left, next, next+1)
	}
	return nil
}

// raceCancellations passes a message round the ring, while both ends may give up at any moment.
// The sender then says how it fared: its message must arrive whole if it succeeded, and else never.
func (l *lane) raceCancellations(ctx context.Context) error {
	const racingTag, verdictTag = tags, tags + 1
	c := l.comm
	left, right := (c.Rank()+c.Size()-1)%c.Size(), (c.Rank()+1)%c.Size()
	size, serial := randomSize(l.shared, l.longest), l.shared.Uint64()
	src, dst := memory{bytes: make([]byte, size), layout: layout(l.own.IntN(2))}, make([]byte, size)
	fill(src.bytes, serial)

	succeeded := func(request core.Request) (bool, error) {
		hasty, cancel := context.WithTimeout(ctx, time.Duration(l.own.IntN(1<<l.own.IntN(10)))*time.Microsecond)
		defer cancel()
		if _, err := request.Wait(hasty); !errors.Is(err, context.DeadlineExceeded) {
			return true, err
		}
		return false, nil
	}
	send := c.Isend(src.buffer(), right, racingTag, engine.Mode(l.own.IntN(2)))
	l.dawdle()
	received, recvErr := succeeded(c.Irecv(engine.Buffer{Bytes: dst}, left, racingTag))
	sent, sendErr := succeeded(send)
	verdict, leftVerdict := []byte{0}, []byte{0}
	if sent {
		verdict[0] = 1
	}
	if err := errors.Join(recvErr, sendErr, src.release()); err != nil {
		return err
	}
	if _, err := c.Sendrecv(ctx, engine.Buffer{Bytes: leftVerdict}, left, verdictTag, engine.Buffer{Bytes: verdict}, right, verdictTag); err != nil {
		return err
	}

	late, err := c.TryProbe(left, racingTag) // messages do not overtake, so it is here if it ever will be
	if late != nil {
		if received || !holds(dst, 0, 0) {
			return fmt.Errorf("rank %d: a message arrived twice, or a cancelled receive wrote to its buffer", c.Rank())
		}
		_, err = late.Irecv(engine.Buffer{Bytes: dst}).Wait(ctx)
		received = true
	}
	if err == nil && (received != (leftVerdict[0] == 1) || received && !holds(dst, serial, size)) {
		err = fmt.Errorf("rank %d: %d bytes: sent is %d and received is %t, or the data is wrong", c.Rank(), size, leftVerdict[0], received)
	}
	return err
}

func (l *lane) gather(ctx context.Context) error {
	c, salt := l.comm, l.shared.Uint64()
	all := make([]byte, 8*c.Size())
	mine := binary.LittleEndian.AppendUint64(nil, salt+uint64(c.Rank()))
	if err := c.Allgather(ctx, engine.Buffer{Bytes: all}, engine.Buffer{Bytes: mine}); err != nil {
		return err
	}
	for rank := range c.Size() {
		if binary.LittleEndian.Uint64(all[8*rank:]) != salt+uint64(rank) {
			return fmt.Errorf("rank %d: Allgather gave the wrong block for rank %d", c.Rank(), rank)
		}
	}
	return nil
}
