package calls

import (
	"context"
	"errors"

	"github.com/gorun-mpi/gorun/runtime/core"
	"github.com/gorun-mpi/gorun/runtime/engine"
)

// Send returns once the buffer may be reused.
func Send(buffer Address, count int, t *Datatype, to, tag int, c *Comm) error {
	return send(buffer, count, t, to, tag, c, engine.Standard)
}

// Ssend returns once a receive has matched.
func Ssend(buffer Address, count int, t *Datatype, to, tag int, c *Comm) error {
	return send(buffer, count, t, to, tag, c, engine.Synchronous)
}

func send(buffer Address, count int, t *Datatype, to, tag int, c *Comm, mode engine.Mode) error {
	src, err := t.buffer(buffer, count)
	if err != nil {
		return err
	}
	return c.core.Send(host, src, to, tag, mode)
}

// Recv returns once a message is in the buffer.
func Recv(buffer Address, count int, t *Datatype, from, tag int, c *Comm, status Status) error {
	dst, err := t.buffer(buffer, count)
	if err != nil {
		return err
	}
	message, err := c.core.Recv(host, dst, from, tag)
	return status.received(message, err)
}

// received describes a message, of which a receive that was too short has only a part.
func (s Status) received(message core.Status, err error) error {
	if err != nil {
		if truncated, ok := errors.AsType[*engine.TruncatedError](err); ok {
			message.Size = truncated.Room
		}
	}
	s.set(message.Source, message.Tag, message.Size)
	return err
}

// Sendrecv is a send and a receive that cannot block each other.
func Sendrecv(send Address, sendCount int, sendType *Datatype, to, sendTag int,
	recv Address, recvCount int, recvType *Datatype, from, recvTag int, c *Comm, status Status,
) error {
	src, dst, err := bothBuffers(send, sendCount, sendType, recv, recvCount, recvType)
	if err != nil {
		return err
	}
	return status.received(c.core.Sendrecv(host, dst, from, recvTag, src, to, sendTag))
}

func bothBuffers(send Address, sendCount int, sendType *Datatype, recv Address, recvCount int, recvType *Datatype,
) (src, dst engine.Buffer, err error) {
	if src, err = sendType.buffer(send, sendCount); err == nil {
		dst, err = recvType.buffer(recv, recvCount)
	}
	return src, dst, err
}

// SendrecvReplace is Sendrecv with one buffer.
func SendrecvReplace(buffer Address, count int, t *Datatype, to, sendTag, from, recvTag int, c *Comm, status Status) error {
	src, dst, err := copyAndBuffer(buffer, count, t)
	if err != nil {
		return err
	}
	return status.received(c.core.Sendrecv(host, dst, from, recvTag, src, to, sendTag))
}

// copyAndBuffer describes a buffer, and makes a packed copy of it.
func copyAndBuffer(buffer Address, count int, t *Datatype) (packed, original engine.Buffer, err error) {
	if original, err = t.buffer(buffer, count); err == nil {
		packed.Bytes = make([]byte, original.Size())
		err = pack(packed.Bytes, original)
	}
	return packed, original, err
}

func pack(dst []byte, src engine.Buffer) error {
	if src.Packer() != nil {
		return src.Packer().Pack(dst, 0)
	}
	copy(dst, src.Bytes)
	return nil
}

func unpack(dst engine.Buffer, src []byte) error {
	if dst.Packer() != nil {
		return dst.Packer().Unpack(src, 0)
	}
	copy(dst.Bytes, src)
	return nil
}

// outgoing checks the arguments of a send that starts later, or reports its result later.
func (c *Comm) outgoing(buffer Address, count int, t *Datatype, to, tag int) (engine.Buffer, error) {
	if err := c.core.CheckSend(to, tag); err != nil {
		return engine.Buffer{}, err
	}
	return t.buffer(buffer, count)
}

// incoming is outgoing for a receive.
func (c *Comm) incoming(buffer Address, count int, t *Datatype, from, tag int) (engine.Buffer, error) {
	if err := c.core.CheckRecv(from, tag); err != nil {
		return engine.Buffer{}, err
	}
	return t.buffer(buffer, count)
}

// Isend starts a Send.
func Isend(buffer Address, count int, t *Datatype, to, tag int, c *Comm) (*Request, error) {
	if src, err := t.buffer(buffer, count); err == nil && c.core.TrySend(src, to, tag) {
		return sentRequest, nil
	}
	return isend(buffer, count, t, to, tag, c, engine.Standard)
}

// Issend starts an Ssend.
func Issend(buffer Address, count int, t *Datatype, to, tag int, c *Comm) (*Request, error) {
	return isend(buffer, count, t, to, tag, c, engine.Synchronous)
}

func isend(buffer Address, count int, t *Datatype, to, tag int, c *Comm, mode engine.Mode) (*Request, error) {
	src, err := c.outgoing(buffer, count, t, to, tag)
	if err != nil {
		return nil, err
	}
	return c.started(c.core.Isend(src, to, tag, mode)), nil
}

// Irecv starts a Recv.
func Irecv(buffer Address, count int, t *Datatype, from, tag int, c *Comm) (*Request, error) {
	dst, err := c.incoming(buffer, count, t, from, tag)
	if err != nil {
		return nil, err
	}
	return c.started(c.core.Irecv(dst, from, tag)), nil
}

// Isendrecv starts a Sendrecv.
func Isendrecv(send Address, sendCount int, sendType *Datatype, to, sendTag int,
	recv Address, recvCount int, recvType *Datatype, from, recvTag int, c *Comm,
) (*Request, error) {
	src, dst, err := bothBuffers(send, sendCount, sendType, recv, recvCount, recvType)
	if err != nil {
		return nil, err
	}
	return c.startExchange(src, to, sendTag, dst, from, recvTag)
}

// IsendrecvReplace starts a SendrecvReplace.
func IsendrecvReplace(buffer Address, count int, t *Datatype, to, sendTag, from, recvTag int, c *Comm) (*Request, error) {
	src, dst, err := copyAndBuffer(buffer, count, t)
	if err != nil {
		return nil, err
	}
	return c.startExchange(src, to, sendTag, dst, from, recvTag)
}

func (c *Comm) startExchange(src engine.Buffer, to, sendTag int, dst engine.Buffer, from, recvTag int) (*Request, error) {
	if err := errors.Join(c.core.CheckSend(to, sendTag), c.core.CheckRecv(from, recvTag)); err != nil {
		return nil, err
	}
	receive, send := c.core.Irecv(dst, from, recvTag), c.core.Isend(src, to, sendTag, engine.Standard)
	var message core.Status
	r := c.started(c.core.Go(func(ctx context.Context) (err error) {
		_, sendErr := send.Wait(ctx)
		message, err = receive.Wait(ctx)
		return errors.Join(sendErr, err)
	}))
	r.finish = func(r *Request) { r.message = message }
	return r, nil
}

// SendInit prepares a persistent Send.
func SendInit(buffer Address, count int, t *Datatype, to, tag int, c *Comm) (*Request, error) {
	return sendInit(buffer, count, t, to, tag, c, engine.Standard)
}

// SsendInit prepares a persistent Ssend.
func SsendInit(buffer Address, count int, t *Datatype, to, tag int, c *Comm) (*Request, error) {
	return sendInit(buffer, count, t, to, tag, c, engine.Synchronous)
}

func sendInit(buffer Address, count int, t *Datatype, to, tag int, c *Comm, mode engine.Mode) (*Request, error) {
	src, err := c.outgoing(buffer, count, t, to, tag)
	if err != nil {
		return nil, err
	}
	return c.persistent(func() (core.Request, error) { return c.core.Isend(src, to, tag, mode), nil }), nil
}

// RecvInit prepares a persistent Recv.
func RecvInit(buffer Address, count int, t *Datatype, from, tag int, c *Comm) (*Request, error) {
	dst, err := c.incoming(buffer, count, t, from, tag)
	if err != nil {
		return nil, err
	}
	return c.persistent(func() (core.Request, error) { return c.core.Irecv(dst, from, tag), nil }), nil
}
