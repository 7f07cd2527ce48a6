package fabric

import (
	"errors"
	"fmt"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Every operation in flight has a slot: a context for the provider and, for messages, a buffer.
const (
	slotSize     = 16 << 10 // providers cut up longer messages themselves
	receiveSlots = 128      // numbered first
	sendSlots    = 128
	readSlots    = 16
	bufferSlots  = receiveSlots + sendSlots
	allSlots     = bufferSlots + readSlots

	maxName = 256 // an endpoint's address, in bytes
)

// device is one reliable, connectionless libfabric endpoint with all that it needs.
// Its methods are libfabric's calls in Go's terms, and must not run at the same time.
type device struct {
	description string
	dialect     string // provider and address format, which two ends must share
	name        []byte
	maxRead     int
	mrMode      int32

	offer  *info
	domain *fidDomain
	av     *fidAV
	cq     *fidCQ
	ep     *fidEP
	opened []*fid // in the order of opening

	memory     []byte // the slots' buffers, then their contexts
	descriptor uintptr
	keys       uint64 // how many have been handed out, for providers that let us choose
	entries    [16]cqEntry
}

func openDevice(offer *info) (*device, error) {
	d := &device{
		description: offer.describe(),
		dialect:     fmt.Sprintf("%s/%d", unix.BytePtrToString(offer.fabric.provider), offer.addressFormat),
		maxRead:     int(min(offer.endpoint.maxMessage, 1<<30)),
		mrMode:      offer.domain.mrMode,
		offer:       foreign[info](call(library.dupInfo, at(offer))), // a provider may keep pointers into it
	}
	for _, step := range []func() error{d.openObjects, d.enable, d.mapSlots} {
		if err := step(); err != nil {
			return nil, errors.Join(err, d.close())
		}
	}
	return d, nil
}

func (d *device) openObjects() error {
	if d.offer == nil {
		return unix.ENOMEM
	}
	var fabric *fidFabric
	if err := check("fi_fabric", call(library.fabric, at(d.offer.fabric), uintptr(unsafe.Pointer(&fabric)), 0)); err != nil {
		return err
	}
	d.opened = append(d.opened, &fabric.fid)
	if err := create(d, "fi_domain", fabric.ops.domain, &fabric.fid, d.offer, &d.domain); err != nil {
		return err
	}
	parent, ops := &d.domain.fid, d.domain.ops
	if err := create(d, "fi_av_open", ops.openAV, parent, &avAttr{kind: d.offer.domain.avType}, &d.av); err != nil {
		return err
	}
	if err := create(d, "fi_cq_open", ops.openCQ, parent, &cqAttr{size: 2 * allSlots, format: fiCQFormatMsg}, &d.cq); err != nil {
		return err
	}
	return create(d, "fi_endpoint", ops.endpoint, parent, d.offer, &d.ep)
}

// create calls one of the functions that open an object within another.
func create[Attributes, Object any](d *device, name string, function uintptr, parent *fid, attributes *Attributes, object **Object) error {
	err := check(name, call(function, at(parent), uintptr(unsafe.Pointer(attributes)), uintptr(unsafe.Pointer(object)), 0))
	if err == nil {
		d.opened = append(d.opened, (*fid)(unsafe.Pointer(*object)))
	}
	return err
}

func (d *device) enable() error {
	if err := errors.Join(d.ep.bind(&d.av.fid, 0), d.ep.bind(&d.cq.fid, fiSend|fiRecv)); err != nil {
		return err
	}
	if err := d.ep.enable(); err != nil {
		return err
	}
	name, length := make([]byte, maxName), maxName
	err := check("fi_getname", call(d.ep.cm.getName, at(d.ep), uintptr(unsafe.Pointer(&name[0])), uintptr(unsafe.Pointer(&length))))
	d.name = name[:min(length, maxName)]
	return err
}

func (d *device) mapSlots() (err error) {
	d.memory, err = unix.Mmap(-1, 0, bufferSlots*slotSize+allSlots*contextSize, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil || d.mrMode&fiMRLocal == 0 {
		return err
	}
	mr, err := d.register(d.memory, fiSend|fiRecv)
	if err != nil {
		return err
	}
	// The memory outlives the endpoint, unless the provider ties it to that.
	place := len(d.opened) - 1
	if d.mrMode&fiMREndpoint != 0 {
		place++
	}
	d.descriptor, d.opened = mr.descriptor, slices.Insert(d.opened, place, &mr.fid)
	return nil
}

func (d *device) close() error {
	var err error
	for _, object := range slices.Backward(d.opened) {
		err = errors.Join(err, object.close())
	}
	call(library.freeInfo, at(d.offer))
	if err == nil && d.memory != nil { // otherwise the provider may still use it
		err = unix.Munmap(d.memory)
	}
	return err
}

func (f *fid) close() error { return check("fi_close", call(f.ops.close, at(f))) }

func (f *fid) enable() error { return check("fi_enable", call(f.ops.control, at(f), fiEnable, 0)) }

func (f *fid) bind(other *fid, flags uintptr) error {
	return check("fi_bind", call(f.ops.bind, at(f), at(other), flags))
}

// register lets the device reach a buffer, which the caller keeps alive until it closes the result.
func (d *device) register(buffer []byte, access uintptr) (*fidMR, error) {
	var mr *fidMR
	d.keys++
	err := check("fi_mr_reg", call(d.domain.mr.register, at(d.domain), uintptr(unsafe.Pointer(&buffer[0])), uintptr(len(buffer)),
		access, 0, uintptr(d.keys), 0, uintptr(unsafe.Pointer(&mr)), 0))
	if err != nil || d.mrMode&fiMREndpoint == 0 {
		return mr, err
	}
	if err := errors.Join(mr.bind(&d.ep.fid, 0), mr.enable()); err != nil {
		return nil, errors.Join(err, mr.close())
	}
	return mr, nil
}

// origin is what a peer adds its offset to, in order to read a registered buffer.
func (d *device) origin(buffer []byte) uint64 {
	if d.mrMode&fiMRVirtAddr == 0 {
		return 0
	}
	return uint64(at(&buffer[0]))
}

// insert returns the handle by which to address a peer.
func (d *device) insert(name []byte) (uintptr, error) {
	var padded [maxName + 1]byte // the provider decides how much to read
	copy(padded[:maxName], name)
	var handle uintptr
	if int32(call(d.av.ops.insert, at(d.av), uintptr(unsafe.Pointer(&padded)), 1, uintptr(unsafe.Pointer(&handle)), 0, 0)) != 1 {
		return 0, errors.New("the provider has no route to that address")
	}
	return handle, nil
}

func (d *device) buffer(slot int) []byte {
	return d.memory[slot*slotSize : (slot+1)*slotSize : (slot+1)*slotSize]
}

func (d *device) context(slot int) uintptr {
	return at(&d.memory[bufferSlots*slotSize+slot*contextSize])
}

func (d *device) receive(slot int) error {
	return check("fi_recv", call(d.ep.msg.receive, at(d.ep), at(&d.buffer(slot)[0]), slotSize, d.descriptor, fiAddrUnspec, d.context(slot)))
}

func (d *device) send(slot, length int, to uintptr) error {
	return check("fi_send", call(d.ep.msg.send, at(d.ep), at(&d.buffer(slot)[0]), uintptr(length), d.descriptor, to, d.context(slot)))
}

// read fills dst, which local covers if the provider requires that, from a peer's memory.
func (d *device) read(slot int, dst []byte, local *fidMR, from uintptr, address, key uint64) error {
	var descriptor uintptr
	if local != nil {
		descriptor = local.descriptor
	}
	return check("fi_read", call(d.ep.rma.read, at(d.ep), at(&dst[0]), uintptr(len(dst)), descriptor, from, uintptr(address), uintptr(key), d.context(slot)))
}

// completion is the end of a slot's operation.
type completion struct {
	slot, length int
	err          error
}

// complete drives the provider, and appends the operations that have ended.
func (d *device) complete(ended []completion) []completion {
	add := func(context uintptr, length int, err error) {
		if slot := (context - d.context(0)) / contextSize; slot < allSlots {
			ended = append(ended, completion{int(slot), length, err})
		}
	}
	count := int(call(d.cq.ops.read, at(d.cq), at(&d.entries[0]), uintptr(len(d.entries))))
	for _, entry := range d.entries[:max(count, 0)] {
		add(entry.context, entry.length, nil)
	}
	if count == -fiEAvail {
		var entry cqError
		if int(call(d.cq.ops.readError, at(d.cq), uintptr(unsafe.Pointer(&entry)), 0)) > 0 {
			add(entry.context, 0, errno(max(entry.code, -entry.code)))
		}
	}
	return ended
}
