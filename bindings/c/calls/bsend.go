package calls

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/gorun-mpi/gorun/bindings/c/abi"
	"github.com/gorun-mpi/gorun/runtime/core"
	"github.com/gorun-mpi/gorun/runtime/engine"
)

// attachedBuffer accounts for buffered sends. Their copies live on Go's heap, and the program's
// buffer only sets the limit.
type attachedBuffer struct {
	mutex    sync.Mutex
	attached bool
	address  Address
	size     int
	used     int
	pending  []bufferedSend
}

type bufferedSend struct {
	request core.Request
	size    int
}

// sendBuffer serves the communicators that have no buffer of their own.
var sendBuffer attachedBuffer

// BufferAttach provides room for buffered sends.
func BufferAttach(address Address, size int) error { return sendBuffer.attach(address, size) }

// BufferDetach waits for the buffered sends, and gives the buffer back.
func BufferDetach(address Address) (int, error) { return sendBuffer.detach(address) }

// BufferFlush waits for the buffered sends.
func BufferFlush() error { return sendBuffer.flush() }

// BufferIflush starts a BufferFlush.
func BufferIflush() (*Request, error) { return sendBuffer.startFlush(self), nil }

// CommAttachBuffer is BufferAttach for one communicator.
func CommAttachBuffer(c *Comm, address Address, size int) error {
	return c.sendBuffer.attach(address, size)
}

// CommDetachBuffer is BufferDetach for one communicator.
func CommDetachBuffer(c *Comm, address Address) (int, error) { return c.sendBuffer.detach(address) }

// CommFlushBuffer is BufferFlush for one communicator.
func CommFlushBuffer(c *Comm) error { return c.sendBuffer.flush() }

// CommIflushBuffer starts a CommFlushBuffer.
func CommIflushBuffer(c *Comm) (*Request, error) { return c.sendBuffer.startFlush(c), nil }

func (b *attachedBuffer) attach(address Address, size int) error {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if b.attached {
		return fail(abi.ErrBuffer, "a buffer is attached already")
	}
	b.attached, b.address, b.size = true, address, size
	return nil
}

func (b *attachedBuffer) detach(address Address) (size int, err error) {
	if NotNull(&err, int(address), "buffer_addr"); err != nil {
		return 0, err
	}
	err = b.flush()
	b.mutex.Lock()
	defer b.mutex.Unlock()
	address.setWord(b.address)
	size, b.attached, b.address, b.size = b.size, false, 0, 0
	return size, err
}

func (b *attachedBuffer) flush() error { return waitForSends(host, b.takePending()) }

func (b *attachedBuffer) startFlush(c *Comm) *Request {
	sends := b.takePending()
	return c.started(c.core.Go(func(ctx context.Context) error { return waitForSends(ctx, sends) }))
}

func waitForSends(ctx context.Context, sends []bufferedSend) (failures error) {
	for _, send := range sends {
		_, err := send.request.Wait(ctx)
		failures = errors.Join(failures, err)
	}
	return failures
}

func (b *attachedBuffer) takePending() []bufferedSend {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	sends := b.pending
	b.pending, b.used = nil, 0
	return sends
}

// abandon leaves the buffered sends for the runtime to finish as it closes.
func (b *attachedBuffer) abandon() {
	for _, send := range b.takePending() {
		send.request.Detach()
	}
}

func (c *Comm) sendBuffered(src engine.Buffer, to, tag int) error {
	if to == abi.ProcNull {
		return nil
	}
	b := &c.sendBuffer
	if b.mutex.Lock(); !b.attached {
		b.mutex.Unlock()
		b = &sendBuffer
		b.mutex.Lock()
	}
	defer b.mutex.Unlock()
	if err := b.makeRoom(src.Size()); err != nil {
		return err
	}
	packed := make([]byte, src.Size())
	if err := pack(packed, src); err != nil {
		return err
	}
	b.used += len(packed)
	b.pending = append(b.pending, bufferedSend{c.core.Isend(engine.Buffer{Bytes: packed}, to, tag, engine.Standard), len(packed)})
	return nil
}

// makeRoom forgets the sends that are done. It looks past one that is not only if it has to.
func (b *attachedBuffer) makeRoom(size int) (failures error) {
	done := func(send bufferedSend) bool {
		_, done, err := send.request.Test()
		if done {
			b.used -= send.size
			failures = errors.Join(failures, err)
		}
		return done
	}
	for len(b.pending) > 0 && done(b.pending[0]) {
		b.pending[0], b.pending = bufferedSend{}, b.pending[1:]
	}
	if automatic, ok := natives["MPI_BUFFER_AUTOMATIC"]; ok && b.address == Address(automatic) {
		return failures
	}
	if b.used+size > b.size {
		b.pending = slices.DeleteFunc(b.pending, done)
	}
	if b.used+size > b.size {
		return fail(abi.ErrBuffer, "the message has %d bytes, and the attached buffer has %d free of %d", size, b.size-b.used, b.size)
	}
	return failures
}

// Bsend sends a copy of the buffer, and does not wait.
func Bsend(buffer Address, count int, t *Datatype, to, tag int, c *Comm) error {
	src, err := c.outgoing(buffer, count, t, to, tag)
	if err != nil {
		return err
	}
	return c.sendBuffered(src, to, tag)
}

// Ibsend is Bsend with a request, which is done already.
func Ibsend(buffer Address, count int, t *Datatype, to, tag int, c *Comm) (*Request, error) {
	if err := Bsend(buffer, count, t, to, tag, c); err != nil {
		return nil, err
	}
	return sentRequest, nil
}

// BsendInit prepares a persistent Bsend.
func BsendInit(buffer Address, count int, t *Datatype, to, tag int, c *Comm) (*Request, error) {
	src, err := c.outgoing(buffer, count, t, to, tag)
	if err != nil {
		return nil, err
	}
	return c.persistent(func() (core.Request, error) {
		if err := c.sendBuffered(src, to, tag); err != nil {
			return core.Request{}, err
		}
		return c.core.Completed(nil), nil
	}), nil
}
