package calls

import (
	"github.com/gorun-mpi/gorun/bindings/c/abi"
	"github.com/gorun-mpi/gorun/runtime/core"
)

// Message is a message that a matched probe has claimed.
type Message struct {
	handle
	core *core.Message // nil for MPI_MESSAGE_NO_PROC
	comm *Comm
}

var noProcessMessage *Message

// Probe waits for a matching message and describes it.
func Probe(from, tag int, c *Comm, status Status) error {
	return status.received(c.core.Peek(host, from, tag))
}

// Iprobe describes a matching message if one has arrived.
func Iprobe(from, tag int, c *Comm, status Status) (bool, error) {
	runErrands()
	message, found, err := c.core.TryPeek(from, tag)
	if found {
		err = status.received(message, err)
	}
	return found, err
}

// Mprobe waits for a matching message and claims it.
func Mprobe(from, tag int, c *Comm, status Status) (*Message, error) {
	message, err := c.core.Probe(host, from, tag)
	return c.claimed(message, status), err
}

// Improbe claims a matching message if one has arrived.
func Improbe(from, tag int, c *Comm, status Status) (bool, *Message, error) {
	runErrands()
	message, err := c.core.TryProbe(from, tag)
	return message != nil, c.claimed(message, status), err
}

func (c *Comm) claimed(message *core.Message, status Status) *Message {
	if message == nil {
		return nil
	}
	if status.set(message.Source, message.Tag, message.Size); message.Source == abi.ProcNull {
		return noProcessMessage
	}
	return &Message{core: message, comm: c}
}

// Mrecv receives a claimed message.
func Mrecv(buffer Address, count int, t *Datatype, m *Message, status Status) error {
	r, err := Imrecv(buffer, count, t, m)
	if err != nil {
		return err
	}
	r.wait()
	err = r.report(status)
	r.recycle()
	return err
}

// Imrecv starts an Mrecv.
func Imrecv(buffer Address, count int, t *Datatype, m *Message) (*Request, error) {
	if m == noProcessMessage {
		return self.started(self.core.Completed(nil)), nil
	}
	dst, err := t.buffer(buffer, count)
	if err != nil {
		return nil, m.comm.on(err)
	}
	return m.comm.started(m.core.Irecv(dst)), nil
}
