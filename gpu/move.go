package gpu

import (
	"errors"
	"sync"

	"github.com/gorun-mpi/gorun/internal/opencl"
)

// mover is the side of a stage that lets a collective have the device copy straight to and from
// memory that the ranks share. It passes the windows by, so a call uses either it or them.
type mover struct {
	span
	reads   []opencl.Event // those not waited for, the oldest first
	writing bool
}

// Device tells which queue orders the copies.
func (m *mover) Device() any { return m.device }

// Pin lasts until unpin is called or the device is closed.
func (m *mover) Pin(memory []byte) (unpin func()) {
	pins.Lock()
	defer pins.Unlock()
	p := pins.byStart[&memory[0]]
	if p == nil {
		pinned, err := m.device.cl.Context.Pin(m.device.cl.Queue, memory)
		if err != nil {
			return nil
		}
		p = &pin{resource: m.device.adopt("pinned memory", pinned.Release)}
		pins.byStart[&memory[0]] = p
	} else if p.device != m.device {
		return nil
	}
	p.ranks++
	return func() {
		pins.Lock()
		defer pins.Unlock()
		if p.ranks--; p.ranks == 0 {
			delete(pins.byStart, &memory[0])
			p.close()
		}
	}
}

// pins holds the shared memory that is pinned. Ranks that are goroutines see it at one address,
// and NVIDIA's driver lets a second context pin that but then fails its copies.
var pins = struct {
	sync.Mutex
	byStart map[*byte]*pin
}{byStart: map[*byte]*pin{}}

type pin struct {
	*resource
	ranks int
}

// StartPack starts a copy from the span into dst.
func (m *mover) StartPack(dst []byte, offset int) error {
	done, err := m.device.cl.Queue.StartRead(dst, m.memory, m.offset+offset)
	m.reads = append(m.reads, done)
	return err
}

// AwaitPack waits for the oldest StartPack.
func (m *mover) AwaitPack() error {
	oldest := m.reads[0]
	m.reads = m.reads[1:]
	return oldest.Wait()
}

// StartUnpack starts a copy of src into the span.
func (m *mover) StartUnpack(src []byte, offset int) error {
	m.writing = true
	return m.device.cl.Queue.QueueWrite(src, m.memory, m.offset+offset)
}

// settle waits for every copy.
func (m *mover) settle() (err error) {
	for len(m.reads) > 0 {
		err = errors.Join(err, m.AwaitPack())
	}
	if m.writing {
		err = errors.Join(err, m.device.cl.Queue.Finish())
	}
	return err
}
