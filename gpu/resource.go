package gpu

import "fmt"

// resource is an object of the driver's. It is released once it has been closed and no call is
// using it, since a driver that is handed a stale handle crashes.
type resource struct {
	device  *Device
	what    string
	release func()
	users   int
	closed  bool
}

// adopt makes a resource, which keeps the device until it is released. The caller is using d.
func (d *Device) adopt(what string, release func()) *resource {
	r := &resource{device: d, what: what, release: func() {
		release()
		d.done()
	}}
	d.mu.Lock()
	d.users++
	d.open[r] = struct{}{}
	tooLate := d.closed
	d.mu.Unlock()
	if tooLate {
		r.close()
	}
	return r
}

// use keeps the resource until done is called.
func (r *resource) use() error {
	r.device.mu.Lock()
	defer r.device.mu.Unlock()
	if r.closed {
		return fmt.Errorf("gpu: the %s is %w", r.what, ErrClosed)
	}
	r.users++
	return nil
}

func (r *resource) done() {
	r.device.mu.Lock()
	r.users--
	last := r.closed && r.users == 0
	r.device.mu.Unlock()
	if last {
		r.release()
	}
}

func (r *resource) close() {
	if r.use() != nil {
		return
	}
	r.device.mu.Lock()
	r.closed = true
	delete(r.device.open, r)
	delete(r.device.pinned, r)
	r.device.mu.Unlock()
	r.done()
}
