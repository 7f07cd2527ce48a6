package opencl

import "unsafe"

// Handles of the driver's objects.
type (
	Queue  uintptr
	Memory uintptr
	Event  uintptr
)

const (
	memoryReadWrite = 1 << 0
	memoryGiven     = 1 << 3
	memoryOnHost    = 1 << 4
	mapReadWrite    = 1<<0 | 1<<1
)

// NewQueue makes a queue that runs its commands in order.
func (c Context) NewQueue(d Device) (Queue, error) {
	var status Status
	queue := createCommandQueue(c, d, 0, &status)
	return queue, status.err("clCreateCommandQueue")
}

// Finish waits for all that has been queued.
func (q Queue) Finish() error { return finish(q).err("clFinish") }

// Release drops the queue once its commands have run.
func (q Queue) Release() { releaseCommandQueue(q) }

// NewMemory asks for device memory. Drivers may put off finding it until its first use.
func (c Context) NewMemory(size int) (Memory, error) { return c.newMemory(0, size, nil) }

func (c Context) newMemory(flags uint64, size int, given *byte) (Memory, error) {
	var status Status
	memory := createBuffer(c, memoryReadWrite|flags, size, given, &status)
	return memory, status.err("clCreateBuffer")
}

// Release frees the memory once the commands that use it have run.
func (m Memory) Release() { releaseMemObject(m) }

// Pinned is host memory that the device copies to and from by itself.
type Pinned struct {
	Bytes  []byte
	memory Memory
	queue  Queue
}

// NewPinned allocates pinned memory, which must be released before q.
func (c Context) NewPinned(q Queue, size int) (Pinned, error) {
	return c.mapped(q, memoryOnHost, size, nil)
}

// Pin is NewPinned for memory that the caller has, and keeps until Release has returned.
func (c Context) Pin(q Queue, memory []byte) (Pinned, error) {
	return c.mapped(q, memoryGiven, len(memory), &memory[0])
}

func (c Context) mapped(q Queue, flags uint64, size int, given *byte) (Pinned, error) {
	memory, err := c.newMemory(flags, size, given)
	if err != nil {
		return Pinned{}, err
	}
	var status Status
	host := enqueueMapBuffer(q, memory, 1, mapReadWrite, 0, size, 0, nil, nil, &status)
	if status != 0 {
		memory.Release()
		return Pinned{}, status.err("clEnqueueMapBuffer")
	}
	return Pinned{Bytes: unsafe.Slice(host, size), memory: memory, queue: q}, nil
}

// Release frees the memory, after all that has been queued.
func (p Pinned) Release() {
	enqueueUnmap(p.queue, p.memory, &p.Bytes[0], 0, nil, nil)
	_ = p.queue.Finish() // a failed queue copies nothing more
	p.memory.Release()
}

// Zero queues the clearing of the first size bytes of m.
func (q Queue) Zero(m Memory, size int) error {
	// Wide patterns fill faster, and must divide the size.
	var pattern [16]byte
	width := min(len(pattern), size&-size)
	return enqueueFillBuffer(q, m, &pattern[0], width, 0, size, 0, nil, nil).err("clEnqueueFillBuffer")
}

// Read copies from the device into dst, which is not empty, and waits.
func (q Queue) Read(dst []byte, m Memory, offset int) error {
	return enqueueReadBuffer(q, m, 1, offset, len(dst), &dst[0], 0, nil, nil).err("clEnqueueReadBuffer")
}

// StartRead is Read without the wait. dst must stay in place until the copy has ended.
func (q Queue) StartRead(dst []byte, m Memory, offset int) (Event, error) {
	var done Event
	status := enqueueReadBuffer(q, m, 0, offset, len(dst), &dst[0], 0, nil, &done)
	flush(q)
	return done, status.err("clEnqueueReadBuffer")
}

// StartWrite queues a copy of src to the device. src must stay in place until it has ended.
func (q Queue) StartWrite(src []byte, m Memory, offset int) (Event, error) {
	var done Event
	status := enqueueWriteBuffer(q, m, 0, offset, len(src), &src[0], 0, nil, &done)
	flush(q)
	return done, status.err("clEnqueueWriteBuffer")
}

// QueueWrite is StartWrite for a caller that will call Finish, and is cheaper.
func (q Queue) QueueWrite(src []byte, m Memory, offset int) error {
	status := enqueueWriteBuffer(q, m, 0, offset, len(src), &src[0], 0, nil, nil)
	flush(q)
	return status.err("clEnqueueWriteBuffer")
}

// Wait waits for the event's command, releases the event and sets it to zero, which stands for
// no command.
func (e *Event) Wait() error {
	if *e == 0 {
		return nil
	}
	status := waitForEvents(1, e)
	releaseEvent(*e)
	*e = 0
	return status.err("clWaitForEvents")
}
