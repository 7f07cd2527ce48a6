package control

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
)

// ErrClosed is what calls return once their stream has ended.
var ErrClosed = errors.New("the line to the launcher is closed")

// Conn carries messages over a byte stream. One goroutine must keep calling Receive; the other
// methods are safe from any.
//
// Sending never blocks, so a stalled peer cannot stall the sender's other work. What is queued stays
// bounded because all that is bulky travels as calls, and callers wait for the answer.
type Conn struct {
	reader   *bufio.Reader
	received atomic.Uint64
	done     chan struct{}

	mutex        sync.Mutex
	queued       sync.Cond
	urgent, bulk [][]byte
	lastCall     uint64
	calls        map[uint64]chan any
	closed       bool
}

// NewConn starts to use a stream. Closing it remains the caller's job.
func NewConn(stream io.ReadWriter) *Conn {
	c := &Conn{done: make(chan struct{}), calls: map[uint64]chan any{}}
	c.reader = bufio.NewReader(countingReader{stream, &c.received})
	c.queued.L = &c.mutex
	go c.write(stream)
	return c
}

type countingReader struct {
	io.Reader
	count *atomic.Uint64
}

func (r countingReader) Read(buffer []byte) (int, error) {
	n, err := r.Reader.Read(buffer)
	r.count.Add(uint64(n))
	return n, err
}

// Receive returns the next message that is not an answer to a call of this end.
func (c *Conn) Receive() (Message, error) {
	for {
		message, err := readMessage(c.reader)
		if err != nil {
			c.Close()
			return message, err
		}
		if message.Answers == 0 || message.Process != Direct {
			return message, nil
		}
		c.deliver(message.Answers, message.Body)
	}
}

func (c *Conn) deliver(call uint64, body any) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if answer, ok := c.calls[call]; ok {
		delete(c.calls, call)
		answer <- body
	}
}

// Send queues a message. If it cannot be encoded, whoever waits on it gets a Refusal.
func (c *Conn) Send(message Message) {
	frame, err := encode(message)
	if err != nil {
		if refusal := AsRefusal(err); message.Call != 0 && message.Process == Direct {
			c.deliver(message.Call, refusal)
		} else {
			c.Send(Message{Process: message.Process, Answers: message.Answers, Body: refusal})
		}
		return
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.closed {
		return
	}
	switch message.Body.(type) {
	case *Output, *Input, *Ship, *Trace:
		c.bulk = append(c.bulk, frame)
	default:
		c.urgent = append(c.urgent, frame)
	}
	c.queued.Signal()
}

// Tell sends a body to the other end.
func (c *Conn) Tell(body any) { c.Send(Message{Process: Direct, Body: body}) }

// Answer replies to a call.
func (c *Conn) Answer(call Message, body any) {
	c.Send(Message{Process: call.Process, Answers: call.Call, Body: body})
}

// Pending is a call whose answer has not been collected.
type Pending struct {
	answer chan any
	done   chan struct{}
}

// Ask makes a call to the other end, and does not wait.
func (c *Conn) Ask(body any) Pending {
	pending := Pending{answer: make(chan any, 1), done: c.done}
	c.mutex.Lock()
	c.lastCall++
	call := c.lastCall
	c.calls[call] = pending.answer
	c.mutex.Unlock()
	c.Send(Message{Process: Direct, Call: call, Body: body})
	return pending
}

// Await returns the answer to a call. A Refusal comes back as the error.
func Await[Answer any](ctx context.Context, pending Pending) (*Answer, error) {
	var body any
	select {
	case body = <-pending.answer:
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	case <-pending.done:
		if len(pending.answer) == 0 {
			return nil, ErrClosed
		}
		body = <-pending.answer
	}
	switch body := body.(type) {
	case *Refusal:
		return nil, body
	case *Answer:
		return body, nil
	}
	return nil, fmt.Errorf("unexpected control message %T", body)
}

// Call makes a call that has no result, and waits for it.
func (c *Conn) Call(body any) error {
	_, err := Await[OK](context.Background(), c.Ask(body))
	return err
}

// AsRefusal turns an error into an answer.
func AsRefusal(err error) *Refusal {
	refusal := &Refusal{Text: err.Error(), Status: 1}
	if cause, ok := errors.AsType[*Refusal](err); ok {
		refusal.Status = cause.Status
	}
	return refusal
}

// Close fails the calls that are waiting, and drops what has not been sent.
func (c *Conn) Close() {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if !c.closed {
		c.closed, c.urgent, c.bulk = true, nil, nil
		close(c.done)
		c.queued.Signal()
	}
}

// write drains the queues. A failed write needs no report, since Receive meets the same fault.
func (c *Conn) write(stream io.Writer) {
	for batch := c.nextBatch(); batch != nil; batch = c.nextBatch() {
		_, _ = stream.Write(batch)
	}
}

// nextBatch waits for every urgent frame, or else for one bulky one. It returns nil after Close.
func (c *Conn) nextBatch() (batch []byte) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for len(c.urgent)+len(c.bulk) == 0 && !c.closed {
		c.queued.Wait()
	}
	if len(c.urgent) == 0 && len(c.bulk) > 0 {
		batch, c.bulk[0] = c.bulk[0], nil
		c.bulk = c.bulk[1:]
	}
	for _, frame := range c.urgent {
		batch = append(batch, frame...)
	}
	c.urgent = nil
	return batch
}
